// options: -cl-std=CL1.2
// options: -cl-std=CL2.0
void wait_for_all(void) { barrier(CLK_LOCAL_MEM_FENCE); }

kernel void loops(global int *p, int i) {
    while (p[i]) i++; // checked
    do i++; while (p[i]); // checked
    for (;;) if (p[i++]) break; // checked
    for (global int *q = p, *end = p + i; q < end; q++) *q = 0; // checked
    while (i++, p[i]) wait_for_all(); // checked
#pragma unroll 2
    for (int k = 0; p[k]; k++) // checked
#pragma unroll
        for (int j = 0; j < 2; j++) p[j] += k; // checked
    __attribute__((opencl_unroll_hint(2))) while (p[0]) p[0]--; // checked
    __attribute__((opencl_unroll_hint)) for (;;) if (*p) break; // checked
again:
    if (p[i++]) goto again; else if (i > 9) return; else goto done; // checked
    switch (p[i]) { // checked
        global int *skipped;
    case 0: skipped = p; *skipped = 1; // checked
        __attribute__((fallthrough));
    case 1 ... 3: return;
    default: { global int *q = p; *q = 2; } // checked
    }
done:;
}

kernel void pragmas(global float *p, int i) {
#pragma OPENCL FP_CONTRACT OFF
    p[i] += p[0] * p[1]; // checked
    {
        _Pragma("OPENCL FP_CONTRACT ON")
        p[i] -= p[i++] * p[1]; // checked
    }
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    ((global half *)p)[i] = 1; // checked
}

kernel void after_pragmas(global half *p) {
    *p += 1; // checked
}
#pragma OPENCL EXTENSION cl_khr_fp16 : disable

kernel void halves_as_storage(global half *p, int i) {
    global half *q = i ? p : p + 1;
    vstore_half(vload_half(i, q), i, &p[1]); // checked
}
