// buffer: large int[4]
// buffer: small int[3]
// launch: fill(large, local[16]) global=4
// launch: fill(small, local[16]) global=4
// launch: fill(large, local[8]) global=4
// launch: fill(small, local[16]) global=4
// result: large = 1 1 0 0
kernel void fill(global int *out, local int *scratch) {
    int i = get_local_id(0);
    scratch[i] = 1;         // expect: out-of-bounds object=scratch object-size=8 count=2
    int value = scratch[i]; // expect: out-of-bounds object=scratch object-size=8 count=2
    out[i] = value;         // expect: out-of-bounds object=out object-size=12 count=2
}
