// image: plane 2d 2x2
// buffer: out float[3] = 9
// launch: sample(plane, sampler[none+linear], out, 2)
// result: out = 1 4 0
kernel void sample(image2d_t plane, sampler_t linear, global float *out, int n) {
    // At the centre of an outer texel, its missing neighbours have no weight.
    out[0] = read_imagef(plane, linear, (float2)(n - 1.5f)).x;
    out[1] = read_imagef(plane, linear, (float2)(n - 0.5f)).x;
    out[2] = read_imagef(plane, linear, (float2)(n + 0.5f)).x; // expect: out-of-bounds object=plane
}
