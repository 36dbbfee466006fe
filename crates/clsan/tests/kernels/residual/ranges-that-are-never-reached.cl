// No range here fits, but no access outside is ever made.
// buffer: in int[4] = 1 2 3 4
// buffer: limits int[3] = 100 0 -5
// buffer: out int[6]
// launch: careful(in, null, limits, out)
// result: out = 6 0 6 10 0 3
kernel void careful(global const int *in, global const int *none, global const int *limits, global int *out) {
    int many = limits[0], zero = limits[1], negative = limits[2], unset;
    for (int k = 0; k < many; k++) {
        if (in[k] == 4) break;
        out[0] += in[k];
    }
    for (int k = many; k < negative; k++) out[1] += in[k] + none[k];
    for (int k = 0; k < 4; k++) if (k > zero) out[2] += in[k - 1];
    for (int k = 0; k < 4; k++) out[3] += none ? none[k] : in[k];
    for (int k = 0; k < 4; k++) if (zero) out[4] += in[k / zero + many % zero];
    if (zero) unset = 1;
    for (int k = 0; k < 3; k++) out[5] += zero ? in[k + unset] : 1;
}
