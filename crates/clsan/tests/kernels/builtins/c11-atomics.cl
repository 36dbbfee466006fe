// needs: generic
// options: -cl-std=CL3.0
// buffer: cells int[2]
// buffer: out int[3] = 9
// launch: cells(cells, out, 2)
// result: cells = 4 7
// result: out = 0 0 3
kernel void cells(global atomic_int *cells, global int *out, int n) {
    atomic_init(cells, 3);
    atomic_store(cells + 1, 7);
    int expected[2] = {3, 3};
    atomic_compare_exchange_strong(cells, expected, 4);
    out[0] = atomic_load(cells + n); // expect: out-of-bounds mode=read object=cells offset=8
    out[1] = atomic_fetch_add_explicit(cells + n, 1, memory_order_relaxed); // expect: out-of-bounds object=cells
    atomic_store(cells + n, 9);      // expect: out-of-bounds mode=write object=cells
    atomic_init(cells - 1, 9);       // expect: out-of-bounds mode=write offset=-4
    atomic_compare_exchange_strong(cells, expected + n, 9); // expect: out-of-bounds object=expected offset=8
    out[2] = expected[0];
}
