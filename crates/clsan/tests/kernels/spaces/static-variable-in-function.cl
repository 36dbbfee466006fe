// needs: globals
// options: -cl-std=CL3.0
// buffer: out int[3]
// launch: visit(out, 0)
// launch: visit(out, 1)
// launch: visit(out, 2)
// result: out = 11 22 0
kernel void visit(global int *out, int at) {
    static global int seeds[2] = {10, 20}, visits;
    int seed = seeds[at]; // expect: out-of-bounds object=seeds offset=8 count=1
    visits++;
    out[at] = seed ? seed + visits : 0;
}
