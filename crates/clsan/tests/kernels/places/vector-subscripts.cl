// buffer: v int[8] iota
// buffer: out int[3]
// launch: lanes(v, out, 4)
// result: v = 0 1 2 30 4 5 6 7
// result: out = 4 0 10
kernel void lanes(global int4 *v, global int *out, int n) {
    int4 own = (int4)(1, 2, 3, 4);
    out[0] = own[n - 1];
    out[1] = own[n]; // expect: out-of-bounds mode=read offset=16
    own[n] = 9;      // expect: out-of-bounds mode=write offset=16
    v[0][n - 1] = 30;
    v[0][n] = 9;     // expect: out-of-bounds mode=write
    v[n][0] = 9;     // expect: out-of-bounds mode=write object=v offset=64
    out[2] = own.x + own.y + own.z + own.w;
}
