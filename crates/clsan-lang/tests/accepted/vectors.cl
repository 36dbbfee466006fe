// options: -cl-std=CL1.2
// options: -cl-std=CL3.0
void vectors(float4 f, int4 i, uchar16 c, float3 three, float s) {
    f = (float4)(1) + (float4)(f.xy, 1, s) + (float4)(three, s) + (float4)s + (float4)((s, s)) + (float4){1, 2, f.xy};
    f = (float4)(f) + (float4)((float)1, 2, (float)(3), 4) + (float4)(float)1;
    f.xw = f.s30, f.lo = f.odd, three.hi = three.even, c.sAf = c.S01, f.wzyx.x = 1;
    f = 2 * f / s + 1, f += 1, f = -f, i++, i = ~i << 1 >> i, i %= 2;
    i = f < f && !f || i, i = i ? 1 : 0, f = i ? f : 0, f = i.x ? f : 1;
    c = c + (uchar)1, c = convert_uchar16_sat_rte(f.xxxxyyyyzzzzwwww), c = as_uchar16(f);
    s = f[1] + (float4)(1, 2, 3, 4).y + (f + f).z + vec_step(float3) + vec_step(f);
    float8 wide = {f, f}, zero = 0;
#if __OPENCL_C_VERSION__ >= 300
    f.rg = f.ab;
#endif
}
