// Many groups at once, so that an update that is no longer atomic loses counts.
// buffer: counts int[8]
// buffer: total float[1]
// launch: count(counts, total) global=4096 local=16
// result: counts = 4096 -4096 8192 -4096 4095 -4095 65535 4096
// result: total = 4096
kernel void count(volatile global int *counts, volatile global float *total) {
    local int in_group;
    int i = get_global_id(0);
    if (get_local_id(0) == 0) in_group = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(counts), atomic_dec(counts + 1), atomic_add(&counts[2], 2), atomic_sub(&counts[3], 1);
    atomic_max(counts + 4, i), atomic_min(counts + 5, -i), atomic_or(counts + 6, 1 << i % 16);
    atomic_inc(&in_group);
    volatile global int *bits = (volatile global int *)total;
    for (int seen = 0, old = -1; seen != old;) {
        old = seen;
        seen = atomic_cmpxchg(bits, old, as_int(as_float(old) + 1));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) atomic_add(counts + 7, in_group);
}
