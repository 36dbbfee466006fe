// 15360 is 1.0 as a half, and 16384 is 2.0.
// buffer: halves ushort[6] = 15360
// buffer: out float[8]
// launch: convert(halves, out, 1)
// result: out = 1 1 0 0 0 1 1 0
// result: halves = 15360*4 16384 16384
kernel void convert(global half *halves, global float *out, int n) {
    vstore4(vload_half4(n, halves), 0, out);        // expect: out-of-bounds mode=read offset=8 size=8
    out[4] = vload_half(6 * n, halves);             // expect: out-of-bounds mode=read offset=12 size=2
    vstore3(vloada_half3(n, halves), 0, out + 5);   // expect: out-of-bounds mode=read offset=8 size=6
    vstore_half_rtz(2.0f, 6 * n, halves);           // expect: out-of-bounds mode=write offset=12 size=2
    vstorea_half4_rte((float4)(2.0f), n, halves);   // expect: out-of-bounds mode=write offset=8 size=8
    vstore_half3((float3)(2.0f), 2 * n, halves);    // expect: out-of-bounds mode=write offset=12 size=6
}
