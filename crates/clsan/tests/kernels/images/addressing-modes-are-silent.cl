// image: plane 2d 2x2
// buffer: out float[6]
// launch: sample(plane, sampler[clamp], sampler[edge+linear], sampler[repeat+normalized], sampler[none+linear], out, 5)
// result: out = 4 0 4 2 2.5 1
float fetch(image2d_t image, sampler_t sampler, float2 at) { return read_imagef(image, sampler, at).x; }

kernel void sample(image2d_t plane, sampler_t border, sampler_t edge, sampler_t repeat, sampler_t none,
                   global float *out, int far) {
    const sampler_t literal = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    out[0] = read_imagef(plane, literal, (int2)(far)).x;
    out[1] = read_imagef(plane, border, (int2)(-far)).x;
    out[2] = fetch(plane, edge, (float2)(far));
    out[3] = fetch(plane, repeat, (float2)(far + 0.75f, 0.25f));
    out[4] = fetch(plane, none, (float2)(1));
    out[5] = fetch(plane, literal, (float2)(-far));
}
// except: rusticl, the driver crashes on the original
