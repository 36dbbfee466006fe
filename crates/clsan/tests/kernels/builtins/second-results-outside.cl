// The first result survives when the second is dropped.
// buffer: floats float[2]
// buffer: ints int[2]
// buffer: out float[6]
// launch: split(floats, ints, out, 2)
// result: out = 0.25 0.5 0 0.5 1 0
kernel void split(global float *floats, global int *ints, global float *out, int n) {
    local float tile[2];
    int own[2];
    out[0] = fract(1.25f, floats + n);    // expect: out-of-bounds mode=write object=floats offset=8 size=4
    out[1] = modf(2.5f, &tile[n]);        // expect: out-of-bounds mode=write object=tile offset=8
    out[2] = sincos(0.0f, floats - 1);    // expect: out-of-bounds object=floats offset=-4
    out[3] = frexp(8.0f, own + n);        // expect: out-of-bounds object=own offset=8
    out[4] = remquo(7.0f, 3.0f, ints + n); // expect: out-of-bounds object=ints offset=8
    lgamma_r(3.0f, ints + n);             // expect: out-of-bounds object=ints offset=8
    frexp((float4)(8.0f), (global int4 *)ints + n); // expect: out-of-bounds object=ints offset=32 size=16
}
