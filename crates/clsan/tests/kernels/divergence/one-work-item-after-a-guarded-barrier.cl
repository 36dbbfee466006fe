// PoCL itself hangs or crashes on these kernels, so the last launch has a fault, and none runs without clsan.
// flags: --checks default,uninit
// buffer: at int[8] iota
// buffer: roots float[8] unset
// buffer: sums int[3]
// launch: guarded(at, roots, sums, local[32], 3) global=32 local=8
// launch: leaving(at, roots, sums, local[32], 4) global=40 local=8
// result: sums = 56 56 56
int total(global int *at, local int *shares) {
    int lane = get_local_id(0);
    shares[lane] = at[at[lane]];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = get_local_size(0) / 2; span; span /= 2) {
        if (lane < span) shares[lane] += shares[lane + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return shares[0];
}

kernel void guarded(global int *at, global float *roots, global int *sums, local int *shares, int count) {
    int group = get_group_id(0);
    if (group < count) {
        int sum = total(at, shares);
        if (get_local_id(0) == 0) {
            if (sum > 0) { sums[group] = sum; roots[group] = sqrt((float)sum); }
            else { roots[group] = 0; sums[group] = 1; }
        }
    }
}

kernel void leaving(global int *at, global float *roots, global int *sums, local int *shares, int count) {
    int group = get_group_id(0);
    if (group >= count) return;
    int sum = total(at, shares);
    if (get_local_id(0)) return;
    if (sum > 0) roots[4 + group] = sqrt((float)sum);
    sums[group] += sum; // expect: out-of-bounds
}
