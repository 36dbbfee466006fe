// options: -cl-std=CL1.1
static int one(void) { return 1; } // expect: type-error "1.2"

kernel void k(global float4 *out, float f) {
    *out = *out * 0.5 + fmax(f, 0.5);
    double d = f; // expect: type-error (warning) "cl_khr_fp64"
    if (!f) return; // expect: type-error
}
