// buffer: out int[2] = 9
// launch: follow(null, out, 1)
// result: out = 0 0
kernel void follow(global int *missing, global int *out, int n) {
    out[0] = *missing;      // expect: null-pointer mode=read object=missing
    missing[100000 * n] = 1; // expect: null-pointer mode=write object=missing
    global int *maybe = n ? 0 : out;
    out[1] = *maybe;        // expect: null-pointer mode=read
    atomic_inc(missing);    // expect: null-pointer
}
