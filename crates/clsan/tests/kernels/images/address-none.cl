// image: plane 2d 2x2
// buffer: out float[5] = 9
// launch: sample(plane, sampler[none], sampler[none+normalized], out, 2)
// result: out = 4 0 0 4 0
constant sampler_t literal = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

kernel void sample(image2d_t plane, sampler_t argument, sampler_t normalized, global float *out, int n) {
    out[0] = read_imagef(plane, literal, (float2)(n - 0.01f)).x;
    out[1] = read_imagef(plane, literal, (int2)(n, 0)).x;       // expect: out-of-bounds mode=read object=plane
    out[2] = read_imagef(plane, argument, (float2)(0, -0.5f)).x; // expect: out-of-bounds object=plane
    out[3] = read_imagef(plane, normalized, (float2)(0.9f)).x;
    out[4] = read_imagef(plane, normalized, (float2)(1.1f, 0)).x; // expect: out-of-bounds object=plane
}
