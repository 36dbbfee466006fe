// Kernels whose races and unwritten reads cannot be ruled out before they run. Each writes one buffer.

// `order` is a permutation.
__kernel void scatter(__global const uint *order, __global const uint *in, __global uint *out) {
    out[order[get_global_id(0)]] = in[get_global_id(0)];
}

// Most of `out` is never written, and only the rest is read.
__kernel void sparse(__global const uint *order, __global const uint *in, __global uint *out) {
    size_t at = get_global_id(0) * 4;
    out[at] = in[at];
    out[at + 1] = out[at] ^ order[at];
}
