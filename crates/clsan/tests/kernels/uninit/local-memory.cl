// flags: --checks default,race,uninit
// buffer: in int[32] iota
// buffer: out int[32]
// launch: edge(in, out, local[32], 16) global=16 local=8
// launch: edge(in, out, local[32], 13) global=16 local=8
// launch: counter(out) global=8 local=8
// launch: short_copy(in, out) global=8 local=8
kernel void edge(global const int *in, global int *out, local int *tile, int count) {
    int i = get_global_id(0), lane = get_local_id(0);
    if (i < count) tile[lane] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = tile[7 - lane];
    out[i] = other + 1; // expect: uninitialized object=tile space=local other=12 offset=28 count=3
}

kernel void counter(global int *out) {
    local int count;
    out[get_global_id(0)] = atomic_inc(&count); // expect: uninitialized object=count
}

kernel void short_copy(global const int *in, global int *out) {
    local int tile[8];
    event_t event = async_work_group_copy(tile, in, 6, 0);
    wait_group_events(1, &event);
    out[get_local_id(0)] = tile[get_local_id(0)] * 2; // expect: uninitialized offset=24 count=2
    event = async_work_group_copy(out + 8, tile, 8, 0); // expect: uninitialized warning
    wait_group_events(1, &event);
}
