// passes: functions statements
// keeps: out[i] = last;
float4 scaled(float4 v) { v *= 2; return v; }
kernel void k(global int *out) {
    int first = 1, second = first;
    int last = 3;
    int unused = second;
#pragma unroll
    for (int i = 0; i < 4; i++) out[i] = unused;
    for (int i = 0; i < 4; i++) {
        if (i == 2) continue;
        out[i] = last;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
// becomes
float4 scaled(float4 v) {
    return (float4)(0);
}
kernel void k(global int *out) {
    int last = 3;
    for (int i = 0; i < 4; i++) {
        out[i] = last;
    }
}
