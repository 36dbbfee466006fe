// buffer: whole int[8] iota
// buffer: part int[6] inside whole 0
// buffer: out int[4]
// launch: straddle(part, out)
// result: out = 4 5 0 0
// result: whole = 0 1 2 3 9 9 6 7
kernel void straddle(global int4 *part, global int4 *out) {
    *out = part[1];      // expect: out-of-bounds mode=read offset=16 size=16 object-size=24
    part[1] = (int4)(9); // expect: out-of-bounds mode=write offset=16 size=16
}
