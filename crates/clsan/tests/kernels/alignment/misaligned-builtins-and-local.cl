// buffer: bytes uchar[32]
// buffer: out int[2]
// launch: unaligned(bytes, out, 1)
// result: out = 5 6
kernel void unaligned(global uchar *bytes, global int *out, int n) {
    local int4 tile[2];
    global int *odd = (global int *)(bytes + n);
    vstore2((int2)(5, 6), 0, odd);                         // expect: misaligned mode=write offset=1
    int2 pair = vload2(0, odd);                            // expect: misaligned mode=read offset=1
    *(local int2 *)((local int *)tile + n) = pair;         // expect: misaligned space=local object=tile offset=4
    vstorea_half4((float4)(0), 0, (global half *)bytes + 5 * n); // expect: misaligned mode=write offset=10
    out[0] = tile[0].y;
    out[1] = tile[0].z;
}
