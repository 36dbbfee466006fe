// options: --target=nvptx64-nvidia-nvcl
int elsewhere(global int *p);

kernel void vendor(global int *p, global float *f, int i) {
    int lane, own[2] = {0};
    global int *moved = p;
    __asm__ volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    __asm__("add.s32 %0, %1, %2;" : "=r"(own[0]) : "r"(p[i]), "r"(own[i])); // checked
    __asm__("ld.global.u32 %0, [%1];" : "=r"(lane) : "l"(p + i) : "memory"); // unchecked
    __asm__("mov.u32 %0, 1;" : "=r"(p[p[0]])); // unchecked
    __asm__("add.u64 %0, %0, 4;" : "+l"(moved));
    *moved = 1; // checked
    p[__nvvm_read_ptx_sreg_tid_x()] = __builtin_popcount(p[i]); // checked
    p[i] += __nvvm_mul24_i(i, i); // checked
    f[i] *= __nvvm_rsqrt_approx_f(f[0]); // checked
    atomic_add(p + i, __nvvm_mul24_i(i, i)); // checked
    vstore_half(__nvvm_rsqrt_approx_f(f[0]), i, (global half *)f); // unchecked
    __builtin_memcpy(own, p, 8); // unchecked
    p[0] = elsewhere(p); // unchecked
}
