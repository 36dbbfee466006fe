// buffer: bias int[2] = 10 20
// buffer: plain int[2]
// buffer: biased int[2]
// launch: add(null, plain) global=2
// launch: add(bias, biased) global=2
// result: plain = 1 1
// result: biased = 21 41
int or_zero(global const int *values, int at) { return values ? values[at] : 0; }

kernel void add(global const int *bias, global int *out) {
    int i = get_global_id(0);
    out[i] = 1 + or_zero(bias, i);
    if (bias != 0) out[i] += bias[i];
}
