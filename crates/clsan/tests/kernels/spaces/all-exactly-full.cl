// buffer: in int[8] iota
// buffer: weights int[8] read-only iota
// buffer: out int[8]
// launch: reverse(in, weights, out, local[32]) global=8
// result: out = 15 14 13 12 7 6 5 4
constant int steps[4] = {1, 2, 3, 4};

kernel void reverse(global const int *in, constant int *weights, global int *out, local int *scratch) {
    local int tile[8];
    int i = get_local_id(0), own[4];
    for (int k = 0; k < 4; k++) own[k] = steps[k];
    tile[i] = in[i];
    scratch[i] = weights[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[7 - i] + scratch[7 - i] + own[i % 4];
}
