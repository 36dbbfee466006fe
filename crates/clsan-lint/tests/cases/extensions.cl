kernel void before(global half *h, global float *out, global long *wide, write_only image3d_t volume) { // expect: type-error (warning) "cl_khr_3d_image_writes"
    *out = vload_half(0, h);
    *out = h[0]; // expect: type-error "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
    half x; // expect: type-error "cl_khr_fp16"
    *out = 1.0h; // expect: type-error "literal"
    half4 v; // expect: type-error (warning) "cl_khr_fp16"
    double d = 1;
    atom_add(wide, 1); // expect: type-error (warning) "cl_khr_int64_base_atomics"
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
kernel void inside(global half *h, global long *wide, half x) {
    h[0] = x + 1.0h;
    atom_max(wide, 1);
}

#pragma OPENCL EXTENSION all : disable
half after(void); // expect: type-error "cl_khr_fp16"

kernel void vendor(global uint *p) {
    *p = __builtin_readcyclecounter(); // expect: unchecked (note) "a vendor's"
}
