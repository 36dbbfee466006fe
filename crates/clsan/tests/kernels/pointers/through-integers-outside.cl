// buffer: data int[4]
// launch: via_integer(data, 16)
// result: data = 0 0 0 1
kernel void via_integer(global int *data, int bytes) {
    uintptr_t address = (uintptr_t)data + bytes;
    *(global int *)(address - 4) = 1;
    *(global int *)address = 9;                // expect: out-of-bounds object=data offset=16
    *(global int *)((size_t)data - bytes) = 9; // expect: out-of-bounds object=data offset=-16
}
