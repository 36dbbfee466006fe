// The addresses are valid, but not for the pointer that they were reached from.
// buffer: whole int[160] = 7
// buffer: first int[4] inside whole 0
// buffer: second int[4] inside whole 512
// launch: overshoot(first, second, 128)
// result: whole = 7*128 0 7*31
kernel void overshoot(global int *first, global int *second, int far) {
    first[far + 1] = 9;     // expect: out-of-bounds mode=write object=first offset=516
    second[0] = first[far]; // expect: out-of-bounds mode=read object=first offset=512
    second[-far] = 9;       // expect: out-of-bounds object=second offset=-512
}
