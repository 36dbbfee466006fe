// The work-items leave the loop in different rounds, and the twin reads the marks of `tile` in a loop inside it.
// flags: --checks default,uninit
// buffer: at int[4] iota
// buffer: out int[4]
// launch: count(at, out, 3) global=4 local=4
// result: out = 6 10 46 66
kernel void count(global const uint *at, global uint *out, uint limit) {
    local uint tile[12];
    uint lane = get_local_id(0), sum = lane * 5;
    for (int i = 0; i < 3; i++) tile[3 * lane + i] = lane + i;
    for (uint round = 0; round < limit; round++) {
        out[lane] += sum;
        if (vload2(0, tile + 3 * lane + min(at[3], 1u)).y % 3 == 0) break;
        sum++;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lane] += sum;
}
