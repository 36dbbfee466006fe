// Judged by its first and last value alone, each counter would stay inside.
// buffer: all int[320] iota
// buffer: in int[8] inside all 128
// buffer: values int[3] = 8 -1 1073741824
// buffer: out int[7]
// launch: odd(in, values, out)
// result: out = 99 33 99 64 68 65 284
kernel void odd(global const int *in, global const int *values, global int *out) {
    int n = values[0], back = values[1], huge = values[2], rounds = 0;
    for (uint k = 2; k >= 0; k--) {
        out[0] += in[k]; // expect: out-of-bounds offset=17179869180
        if (++rounds == 4) break;
    }
    for (int k = 0; k < n; k++) {
        k += 3 * k + 1;
        out[1] += in[k]; // expect: out-of-bounds offset=36
    }
    for (int k = 2; k < n; k += back) {
        out[2] += in[k]; // expect: out-of-bounds offset=-4
        if (k < 0) break;
    }
    for (uint k = 0; k < 5; k++) out[3] += in[k * huge]; // expect: out-of-bounds offset=4294967296
    global const int *moving = in;
    for (int k = 0; k < 3; k++, moving += 2 + k) out[4] += moving[k]; // expect: out-of-bounds offset=36
    for (int k = 1; k > -2; k--) out[5] += in[(uchar)k]; // expect: out-of-bounds offset=1020
    int limit = 3, *alias = &limit;
    for (int k = 0; k < limit; k++) {
        out[6] += in[k]; // expect: out-of-bounds offset=32
        *alias = 9;
    }
}
