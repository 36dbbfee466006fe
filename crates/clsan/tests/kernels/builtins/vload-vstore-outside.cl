// buffer: whole int[12] iota
// buffer: part int[7] inside whole 0
// buffer: out int[8]
// launch: tails(part, out, 1)
// result: out = 4 5 6 0 6 0 0 0
// result: whole = 0 1 2 3 4 5 20 7 8 9 10 11
kernel void tails(global int *part, global int *out, int n) {
    vstore4(vload4(n, part), 0, out);         // expect: out-of-bounds mode=read object=part offset=16 size=16
    vstore3(vload3(n + 1, part), 0, out + 4); // expect: out-of-bounds mode=read object=part offset=24 size=12
    vstore2((int2)(20, 21), 3 * n, part);     // expect: out-of-bounds mode=write offset=24 size=8
    vstore16((int16)(9), n, part);            // expect: out-of-bounds mode=write offset=64 size=64
}
