// A loop that changes only private variables first runs without its tests. It must run again, from the
// same start, if it leaves something that is not finite.
// flags: --checks default,float
// buffer: in float[4] = 4 1 0 2
// buffer: out float[8]
// buffer: counts int[4]
// launch: into_a_sum(in, out, counts, 4)
// launch: into_an_array(in, out, counts, 4)
// launch: in_a_callee(in, out, 4)
// launch: made_before(in, out, 4)
// launch: gone_again(in, out, counts, 4)
// result: counts = 14 4 7 3
// except: rusticl, llvmpipe takes minutes to compile the twin
kernel void into_a_sum(global const float *in, global float *out, global int *counts, int n) {
    float2 sum = 0;
    int count = 10;
    for (global const float *next = in; next < in + n; next++, count++)
        sum.y += 1 / *next; // expect: non-finite says=0.0
    out[0] = sum.y;
    counts[0] = count;
}

kernel void into_an_array(global const float *in, global float *out, global int *counts, int n) {
    float cells[2][2] = {{0}};
    int rounds[2] = {0, 0};
    for (int k = 0; k < n; k++) {
        cells[k / 2][k % 2] += log(in[k]); // expect: non-finite says=log(0.0)
        rounds[1]++;
    }
    out[1] = cells[1][0];
    counts[1] = rounds[1];
}

float root(float x) {
    float sum = 0;
    for (int k = 0; k < 2; k++) sum += sqrt(x - k); // expect: non-finite says=sqrt(-1.0)
    return sum;
}

kernel void in_a_callee(global const float *in, global float *out, int n) {
    float product = 1;
    int k = 0;
    do product *= root(in[k]);
    while (++k < n);
    out[2] = product;
}

kernel void made_before(global const float *in, global float *out, int n) {
    float scale = rsqrt(in[2]), sum = 0; // expect: non-finite
    float kept[2] = {0, exp(100 * in[0])}; // expect: non-finite
    for (int k = 0; k < n; k++) sum += scale;
    for (int k = 0; k < n; k++) kept[k / n] += in[k];
    out[3] = sum;
    out[4] = kept[1];
}

kernel void gone_again(global const float *in, global float *out, global int *counts, int n) {
    float least = INFINITY, sum = 0, last = 1 / in[2];
    for (int k = 0; k < n; k++) least = fmin(least, 12 / in[k]), sum += in[k];
    for (int k = 0; k < n; k++) last = in[k] * 2;
    out[5] = least + last;
    counts[2] = sum, counts[3] = least;
}
