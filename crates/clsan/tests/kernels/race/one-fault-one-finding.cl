// flags: --checks default,race,uninit
// buffer: at int[4] = 3 2 1 0
// buffer: out int[8]
// launch: zero_index(at, out) global=8 local=8
// launch: dropped_store(out) global=8 local=8
// launch: early_return(out) global=8 local=8
// launch: all_at_once(at, out) global=8 local=8
kernel void zero_index(global const int *at, global int *out) {
    int i = get_global_id(0);
    out[at[i]] = i; // expect: out-of-bounds object=at
}

kernel void dropped_store(global int *out) {
    local int tile[8];
    tile[get_local_id(0) + 1] = 1; // expect: out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[get_local_id(0)] * 2;
}

kernel void early_return(global int *out) {
    local int tile[8];
    if (get_local_id(0) > 5) return;
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence
    out[get_local_id(0)] = tile[7 - get_local_id(0)] * 2;
}

kernel void all_at_once(global int *in, global int *out) {
    int i = get_global_id(0), unset;
    out[i + 1] = 1; // expect: out-of-bounds
    if (unset > 2) return; // expect: uninitialized
    in[0] += i; // expect: data-race
}
