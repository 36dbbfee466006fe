// A strided copy ends with its last element, an empty one touches nothing, and so does a prefetch.
// buffer: in int[7] iota
// buffer: out int[5]
// launch: copy(in, out, 3) global=4
// result: out = 0 0 3 0 6
kernel void copy(global const int *in, global int *out, int n) {
    local int tile[3];
    prefetch(in + 5, 1000);
    event_t events[2];
    events[0] = async_work_group_strided_copy(tile, in, n, 3, 0);
    events[1] = async_work_group_copy(tile + 100, in + 100, n - 3, 0);
    wait_group_events(n - 1, events);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t done = async_work_group_strided_copy(out, tile, n, 2, 0);
    wait_group_events(1, &done);
}
