// Only a sampled read clamps its layer.
// image: lines 1d-array 2x3
// image: planes 2d-array 2x2x2
// image: target 2d-array 1x1x2
// buffer: out float[5]
// launch: layers(lines, planes, target, out, 2)
// result: out = 6 0 8 0 5
// result: target = 1 2
constant sampler_t unchecked = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

kernel void layers(image1d_array_t lines, image2d_array_t planes, write_only image2d_array_t target,
                   global float *out, int n) {
    out[0] = read_imagef(lines, (int2)(1, n)).x;
    out[1] = read_imagef(lines, (int2)(1, n + 1)).x;    // expect: out-of-bounds mode=read object=lines
    out[2] = read_imagef(planes, (int4)(1, 1, n - 1, 0)).x;
    out[3] = read_imagef(planes, (int4)(0, 0, n, 0)).x; // expect: out-of-bounds object=planes
    out[4] = read_imagef(planes, unchecked, (int4)(0, 0, n + 5, 0)).x;
    write_imagef(target, (int4)(0, 0, n, 0), (float4)(99)); // expect: out-of-bounds mode=write object=target
}
