// A work-item keeps the details of its first eight faults, and must still report the others.
// buffer: data int[1] = 7
// launch: stray(data, 1)
// result: data = 7
kernel void stray(global int *data, int n) {
    data[n + 0] = 9; // expect: out-of-bounds offset=4
    data[n + 1] = 9; // expect: out-of-bounds offset=8
    data[n + 2] = 9; // expect: out-of-bounds offset=12
    data[n + 3] = 9; // expect: out-of-bounds offset=16
    data[n + 4] = 9; // expect: out-of-bounds offset=20
    data[n + 5] = 9; // expect: out-of-bounds offset=24
    data[n + 6] = 9; // expect: out-of-bounds offset=28
    data[n + 7] = 9; // expect: out-of-bounds offset=32
    data[n + 8] = 9; // expect: out-of-bounds mode=write
    data[n + 9] = 9; // expect: out-of-bounds mode=write
    data[n + 10] = 9; // expect: out-of-bounds mode=write
    data[n + 11] = 9; // expect: out-of-bounds mode=write
}
