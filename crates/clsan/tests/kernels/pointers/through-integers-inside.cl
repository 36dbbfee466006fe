// buffer: a int[8]
// buffer: b int[8]
// buffer: out int[1]
// launch: disguise(a, b, out)
// result: a = 0 0 0 0 1 0 0 0
// result: b = 2 3 4 0 0 0 0 0
// result: out = 5
kernel void disguise(global int *a, global int *b, global int *out) {
    *(global int *)(((uintptr_t)(a + 1) + 15) & ~(uintptr_t)15) = 1;
    uintptr_t link = (uintptr_t)a ^ (uintptr_t)b;
    *(global int *)(link ^ (uintptr_t)a) = 2;
    uintptr_t distance = (uintptr_t)b - (uintptr_t)a;
    ((global int *)((uintptr_t)a + distance))[1] = 3;
    union { global int *pointer; uintptr_t bits; } pun = {b};
    pun.bits += 8;
    *pun.pointer = 4;
    int own[2] = {0, 5};
    *out = *(int *)((uintptr_t)own + 4);
}
