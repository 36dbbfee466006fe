// Only the last work-item's range is too long. The group must still meet at every barrier.
// buffer: in int[7] iota
// buffer: starts int[2] = 0 4
// buffer: out int[2]
// launch: tiles(in, starts, out) global=2 local=2
// result: out = 10 11
kernel void tiles(global const int *in, global const int *starts, global int *out) {
    local int tile[4];
    int lane = get_local_id(0), sum = 0;
    for (int round = 0; round < 2; round++) {
        int first = starts[round];
        for (int k = lane; k < 4; k += 2) tile[k] = in[first + k]; // expect: out-of-bounds offset=28 work-item=1,0,0 count=1
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[2 * lane] + tile[2 * lane + 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[lane] = sum;
}
