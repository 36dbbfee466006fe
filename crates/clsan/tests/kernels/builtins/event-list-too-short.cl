// buffer: in int[4] iota
// launch: await(in, 3) global=4
kernel void await(global const int *in, int n) {
    local int tile[4];
    event_t events[2];
    events[0] = async_work_group_copy(tile, in, 2, 0);
    events[1] = async_work_group_copy(tile + 2, in + 2, 2, 0);
    wait_group_events(n, events); // expect: out-of-bounds mode=read object=events
}
