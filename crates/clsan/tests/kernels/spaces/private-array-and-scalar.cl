// buffer: out int[3]
// launch: neighbours(out, 2)
// result: out = 3 0 14
kernel void neighbours(global int *out, int n) {
    int before = 7, window[2] = {1, 2}, after = 7;
    window[n] = 9;          // expect: out-of-bounds mode=write space=private object=window offset=8
    window[1 - n] = 9;      // expect: out-of-bounds object=window offset=-4
    (&before)[n - 1] = 9;   // expect: out-of-bounds object=before offset=4 object-size=4
    out[0] = window[0] + window[1];
    out[1] = window[2];     // expect: out-of-bounds mode=read object=window offset=8
    out[2] = before + after;
}
