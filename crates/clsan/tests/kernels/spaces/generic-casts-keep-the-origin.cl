// needs: generic
// options: -cl-std=CL3.0
// buffer: out int[2]
// launch: narrow(out, 2)
// result: out = 1 2
kernel void narrow(global int *out, int n) {
    int *any = out;
    ((global int *)any)[0] = 1;
    ((global int *)any)[n] = 9; // expect: out-of-bounds object=out offset=8
    vstore2((int2)(2, 9), 0, any + 1); // expect: out-of-bounds object=out offset=4 size=8
}
