// None of these may wrap around to the inside in 32 bits.
// buffer: data int[4] = 7
// launch: huge(data, 4294967296L, -1)
// result: data = 7 7 7 7
kernel void huge(global int *data, long big, uint all_ones) {
    data[big] = 9;      // expect: out-of-bounds offset=17179869184
    data[big / 4] = 9;  // expect: out-of-bounds offset=4294967296
    data[-big] = 9;     // expect: out-of-bounds offset=-17179869184
    (data + 1)[all_ones] = 9; // expect: out-of-bounds offset=17179869184
}
