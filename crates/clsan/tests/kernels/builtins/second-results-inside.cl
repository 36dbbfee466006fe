// buffer: floats float[4]
// buffer: ints int[3]
// buffer: out float[5]
// launch: split(floats, ints, out, 1)
// result: floats = 1 -2 3 4
kernel void split(global float *floats, global int *ints, global float *out, int n) {
    float whole;
    out[0] = sincos(0.0f, floats + n - 1);
    out[1] = modf(-2.5f, &whole);
    floats[n] = whole;
    out[2] = fract((float2)(3.25f, 4.5f), (global float2 *)floats + n).y;
    out[3] = frexp(48.0f, ints + n);
    out[4] = remquo(7.0f, 3.0f, &ints[2 * n]);
}
