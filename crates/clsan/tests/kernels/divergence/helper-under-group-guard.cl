// buffer: starts int[5] = 0 3 4 9 12
// buffer: terms int[12] iota
// buffer: totals int[4]
// launch: segments(starts, terms, totals, local[16], 4) global=20 local=4
// result: totals = 3 3 30 30
int segment_total(global const int *starts, global const int *terms, local int *shares) {
    int lane = get_local_id(0), own = 0;
    for (int at = starts[get_group_id(0)] + lane; at < starts[get_group_id(0) + 1]; at += get_local_size(0))
        own += terms[at];
    shares[lane] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = get_local_size(0); span > 1;) {
        span >>= 1;
        if (lane < span) shares[lane] += shares[lane + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return shares[0];
}

kernel void segments(global const int *starts, global const int *terms, global int *totals, local int *shares, int count) {
    if (get_group_id(0) < count) {
        int total = segment_total(starts, terms, shares);
        if (get_local_id(0) == 0) totals[get_group_id(0)] = total;
    }
}
