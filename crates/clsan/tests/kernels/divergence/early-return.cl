// Only the last group is split, and of its three barriers only the first is blamed.
// buffer: in int[11] iota
// buffer: out int[12]
// launch: k(in, 11, out) global=12 local=4
// launch: k(in, 8, out) global=12 local=4
// result: out = 0 1 2 3 0 1 2 3 0 1 2 0
kernel void k(global const int *in, int count, global int *out) {
    local int cache[4];
    int i = get_global_id(0), lane = get_local_id(0);
    if (i >= count) return;
    cache[lane] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence work-item=11,0,0 count=1
    int first = cache[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = cache[lane] - first;
    barrier(CLK_GLOBAL_MEM_FENCE);
}
