// buffer: bytes uchar[10]
// launch: widths(bytes, 2)
// result: bytes = 0 0 0 0 1 1 1 1 2 2
kernel void widths(global uchar *bytes, int n) {
    global void *opaque = bytes;
    ((global int *)opaque)[n - 1] = 0x01010101;
    ((global short *)bytes)[2 * n] = 0x0202;
    ((global int *)opaque)[n] = -1; // expect: out-of-bounds object=bytes offset=8 size=4 object-size=10
    int word = 0;
    ((uchar *)&word)[2 * n - 1] = 1;
    ((uchar *)&word)[2 * n] = 1;    // expect: out-of-bounds object=word offset=4 size=1
}
