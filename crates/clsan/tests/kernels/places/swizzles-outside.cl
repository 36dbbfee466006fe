// buffer: v int[8] iota
// buffer: out int[3] = 9
// launch: lanes(v, out, 2)
// result: v = 0 1 2 3 4 5 6 7
// result: out = 0 0 9
kernel void lanes(global int4 *v, global int *out, int n) {
    v[n].x = 9;              // expect: out-of-bounds mode=write object=v
    v[n].zw = (int2)(9, 9);  // expect: out-of-bounds mode=write object=v
    (v + n)->hi.even = 9;    // expect: out-of-bounds mode=write object=v
    out[0] = v[n].s3;        // expect: out-of-bounds mode=read object=v
    out[1] = v[-1].wzyx.lo.y; // expect: out-of-bounds mode=read object=v
}
