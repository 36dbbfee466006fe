// needs: generic
// options: -cl-std=CL3.0
// buffer: out int[4]
// launch: each_space(out, 2)
// result: out = 5 6 7 0
void put_global(int *to, int at) { to[at] = 9; }  // expect: out-of-bounds object=out offset=16
void put_local(int *to, int at) { to[at] = 9; }   // expect: out-of-bounds object=tile offset=8
void put_private(int *to, int at) { to[at] = 9; } // expect: out-of-bounds object=own offset=8
void put(int *to, int at, int value) { to[at] = value; }

kernel void each_space(global int *out, int n) {
    local int tile[2];
    int own[2];
    put(out, 0, 5), put(tile, 1, 6), put(own, 1, 7);
    put_global(out, n + 2), put_local(tile, n), put_private(own, n);
    int *either = n ? (int *)tile : (int *)own;
    out[1] = either[1];
    out[2] = own[1];
    out[3] = either[n]; // expect: out-of-bounds mode=read object=tile offset=8
}
