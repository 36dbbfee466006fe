// buffer: whole int[4] = 5
// buffer: part int[2] inside whole 0
// buffer: out int[4] = 9
// launch: update(part, out, 2)
// result: whole = 5 5 5 5
// result: out = 3 0 -1 0
kernel void update(global int *part, global int *out, int n) {
    out[0] = part[n] += 3;  // expect: out-of-bounds object=part offset=8 count=1
    out[1] = part[n]++;     // expect: out-of-bounds object=part offset=8
    out[2] = --part[n + 1]; // expect: out-of-bounds object=part offset=12
    out[3] = part[n] <<= 1; // expect: out-of-bounds object=part offset=8
}
