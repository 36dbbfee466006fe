// The work-items leave the loop in different rounds, and the marks of `tile` are read by a loop inside it.
// flags: --checks default,uninit
// buffer: at int[4] iota
// buffer: out int[4]
// launch: count(at, out, 3) global=4 local=4
// result: out = 0 3 3 0
kernel void count(global const int *at, global int *out, int limit) {
    local int tile[8];
    int lane = get_local_id(0), rounds = 0;
    vstore2((int2)(lane), at[lane], tile);
    for (int round = 0; round < limit; round++) {
        if (vload2(0, tile + 2 * at[lane]).y % 3 == 0) break;
        rounds += 1 + out[lane];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lane] = rounds;
}
