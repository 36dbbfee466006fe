// buffer: bytes uchar[24] iota
// buffer: out int[5]
// launch: unaligned(bytes, out, 1)
// result: out = 117835012 185207048 252579084 319951120 67305985
// result: bytes = 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 1 2 23
kernel void unaligned(global uchar *bytes, global int *out, int n) {
    out[4] = *(global int *)(bytes + n);          // expect: misaligned mode=read object=bytes offset=1 size=4
    int4 wide = *(global int4 *)(bytes + 4 * n);  // expect: misaligned mode=read offset=4 size=16
    vstore4(wide, 0, out);
    *(global short *)(bytes + 21 * n) = 0x0201;   // expect: misaligned mode=write offset=21 size=2
}
