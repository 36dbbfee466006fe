// options: -cl-std=CL1.1
// buffer: data int[3] iota
// launch: old(data, 1)
// result: data = 2 0 2
#if __OPENCL_C_VERSION__ == 110 || !defined(__OPENCL_C_VERSION__)
int2 pair(global const int *from, int at) { return vload2(at, from); } // expect: out-of-bounds offset=8 size=8
#endif

kernel void old(global int *data, int n) {
    vstore2(pair(data, n), 0, data);
    data[3 * n] = 9; // expect: out-of-bounds offset=12
}
