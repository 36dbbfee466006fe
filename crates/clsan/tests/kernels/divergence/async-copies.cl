// buffer: in int[8] iota
// buffer: out int[4]
// launch: by_one(in) global=4 local=4
// launch: never_awaited(in) global=4 local=4
// launch: awaited_by_some(in) global=4 local=4
// launch: chained(in, out) global=4 local=4
// result: out = 4 6 8 10
kernel void by_one(global const int *in) {
    local int tile[4];
    event_t done = 0;
    if (get_local_id(0) == 0) done = async_work_group_copy(tile, in, 4, 0); // expect: barrier-divergence count=3
    wait_group_events(1, &done);
}

kernel void never_awaited(global const int *in) {
    local int first[4], second[4];
    event_t done = async_work_group_copy(first, in, 4, 0);
    wait_group_events(1, &done);
    async_work_group_copy(second, in, 4, 0); // expect: async-copy-not-awaited count=4
}

kernel void awaited_by_some(global const int *in) {
    local int tile[4];
    event_t done = async_work_group_copy(tile, in, 4, 0);
    if (get_local_id(0) < 2) wait_group_events(1, &done); // expect: barrier-divergence work-item=2,0,0
}

kernel void chained(global const int *in, global int *out) {
    local int tile[8];
    event_t done = 0;
    for (int i = 0; i < 2 + in[get_local_id(0)] / 8; i++) done = async_work_group_copy(tile + 4 * i, in + 4 * i, 4, done);
    wait_group_events(1, &done);
    out[get_local_id(0)] = tile[get_local_id(0)] + tile[4 + get_local_id(0)];
}
