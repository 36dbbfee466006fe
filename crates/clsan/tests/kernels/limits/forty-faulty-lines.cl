// More than one word of a work-item's mask. The clean line between them must stay silent.
// buffer: data int[1]
// launch: stray(data, 1)
// result: data = 7
kernel void stray(global int *data, int n) {
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n - 1] = 7;
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
    data[n] = 9; // expect: out-of-bounds
}
