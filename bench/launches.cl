// Kernels that do next to nothing, so that the launch is all of the cost.
#define ARGS __global uint *out, __global const uint *in, __global const int *order, uint step, int first

__kernel void direct(ARGS) {
    int i = get_global_id(0);
    out[i] += in[first + i] + step;
}

// Its index comes from what it has written, so no launch of it can be proved safe or settled.
__kernel void gather(ARGS) {
    int i = get_global_id(0);
    out[i] += in[first + order[out[i] % 64]] + step;
}
