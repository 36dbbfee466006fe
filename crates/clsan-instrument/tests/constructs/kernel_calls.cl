// options: -cl-std=CL1.1
// options: -cl-std=CL2.0
kernel void callee(global int *p, int i);
__attribute__((reqd_work_group_size(1, 1, 1))) kernel void with_local(global int *p);
void helper(global int *p) { callee(p, 2); }

kernel void caller(global int *p) {
    callee(p + 1, 1);
    helper(p);
    with_local(p);
}

kernel __attribute__((vec_type_hint(float4), work_group_size_hint(1, 1, 1))) void callee(global int *p, int i) {
    struct Own { int a[2]; } own = {{0}};
    if (i < 0) return;
    p[i] = __func__[i] + own.a[i] + sizeof __func__; // checked
}

__attribute__((reqd_work_group_size(1, 1, 1))) kernel void with_local(global int *p) {
    local int tile[4];
    constant int weights[2] = {1, 2};
    tile[*p] = weights[*p]; // checked
    barrier(CLK_LOCAL_MEM_FENCE);
}

kernel_exec(1, int) void by_macro(global int *restrict p, const global volatile int *const q) {
    *p = *q; // checked
}
