// Only some work-items fault, just before the loop goes round. They must still meet the others.
// buffer: rounds int[1] = 5
// buffer: in int[6] iota
// buffer: out int[6]
// launch: counted(in, out, 3) global=8
// launch: loaded(rounds, in, out) global=8
// result: out = 0 8 16 24 32 40
kernel void counted(global const int *in, global int *out, int rounds) {
    size_t i = get_global_id(0);
    for (int round = 0; round < rounds; round++) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] += in[i]; // expect: out-of-bounds object=in count=2; out-of-bounds object=out count=2
    }
}

kernel void loaded(global const int *rounds, global const int *in, global int *out) {
    size_t i = get_global_id(0);
    int left = *rounds;
    while (left) {
        left--;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] += in[i]; // expect: out-of-bounds object=in count=2; out-of-bounds object=out count=2
    }
}
