// The rounding modes give different bits for these values.
// buffer: in float[4] = 0.1 0.7 -0.3 1000.3
// buffer: packed ushort[6]
// buffer: padded ushort[8]
// buffer: out float[7]
// launch: round_trip(in, packed, padded, out, 1)
kernel void round_trip(global float4 *in, global half *packed, global half *padded, global float *out, int n) {
    vstore_half_rtp(in->x, 0, packed);
    vstore_half2_rtn(in->zw, 0, packed + 1);
    vstore_half3_rtz(in->xyz, n, packed);
    vstorea_half4(*in, n, padded);
    vstore3(vload_half3(n, packed), 0, out);
    vstore3(vloada_half3(n, padded), 1, out);
    out[6] = vload_half(5 * n, packed);
}
