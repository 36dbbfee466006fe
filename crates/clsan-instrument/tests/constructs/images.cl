// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_gl_msaa_sharing : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable
#pragma OPENCL EXTENSION cl_khr_mipmap_image_writes : enable
constant sampler_t raw = CLK_ADDRESS_NONE | CLK_FILTER_LINEAR;
const sampler_t clamped = CLK_ADDRESS_CLAMP;

float4 fetch(read_only image2d_t image, sampler_t sampler, float2 at) {
    return read_imagef(image, sampler, at); // checked
}
void put(write_only image2d_t, int2);
void put(write_only image2d_t image, int2 at) { write_imagef(image, at, 0); } // checked
typedef read_only image2d_t Source;
int old_style(image) Source image; { return read_imagei(image, (int2)0).x; } // checked

kernel void reads(image1d_t line, image1d_buffer_t buffer, image1d_array_t lines, Source plane,
                  image2d_array_t planes, image3d_t volume, image2d_depth_t depth,
                  image2d_msaa_t samples, image2d_array_msaa_depth_t many, sampler_t sampler,
                  global float4 *out, global int2 *at, int i) {
    sampler_t own = CLK_ADDRESS_NONE;
    out[0] = fetch(plane, sampler, 0) + fetch(plane, raw, 1) + fetch(plane, CLK_ADDRESS_CLAMP, 2);
    out[1] = read_imagef(line, sampler, 1.f) + read_imagef(line, own, i) + read_imagef(buffer, i); // checked
    out[2] = read_imagef(lines, raw, (float2)1) + read_imagef(lines, at[i]); // checked
    out[3] = read_imagef(planes, sampler, (int4)i) + read_imagef(volume, raw, out[0]); // checked
    out[4] = read_imagef(depth, *at) + read_imagef(many, (int4)0, i) + read_imagef(samples, *at, 1); // checked
    out[5] = read_imagef(plane, clamped, at[i]) + read_imageh(plane, *at).x + read_imageui((plane), *at).y; // checked
    out[6] = read_imagef(plane, sampler, out[0].xy, 1.f) + read_imagef(plane, raw, out[0].xy, out[1].xy, out[2].xy); // checked
    out[7] = get_image_width(plane) + get_image_dim(volume).z + old_style(plane);
}

kernel void writes(write_only image1d_t line, write_only image2d_t plane, write_only image3d_t volume,
                   read_write image2d_array_t planes, write_only image2d_depth_t depth, int i) {
    put(plane, i);
    write_imagei(line, i++, 1); // checked
    write_imageui(volume, (int4)i, (uint4)1); // checked
    write_imageh(planes, (int4)i, read_imageh(planes, (int4)0)); // checked
    write_imagef(depth, (int2)i, 1.f); // checked
    write_imagef(plane, (int2)i, i, (float4)0); // checked
}
