// buffer: in uchar[64] = 3 1 4 1 5 2 6 0 7
// buffer: totals int[8] unset
// write: totals 0 8 // remove
// launch: histogram(in, totals) global=16 local=8
kernel void histogram(global const uchar *in, global int *totals) {
    local int bins[8];
    int lane = get_local_id(0);
    bins[lane] = 0; // remove
    barrier(CLK_LOCAL_MEM_FENCE); // remove
    for (int at = get_global_id(0); at < 64; at += 16) atomic_inc(&bins[in[at]]);
    barrier(CLK_LOCAL_MEM_FENCE); // remove
    atomic_add(&totals[lane], bins[lane]);
}
