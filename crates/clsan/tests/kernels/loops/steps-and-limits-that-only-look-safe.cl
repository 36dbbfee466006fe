// buffer: codes int[4] = 1
// buffer: out int[2]
// launch: decode(codes, out, 6)
// launch: find(codes, out, 7)
kernel void decode(global const int *codes, volatile global int *out, int count) {
    for (int i = 0; i < count;) { // expect: unchecked
        int length = 0;
        if (codes[i] == 1) length = 1; // expect: out-of-bounds offset=16
        out[0] = i;
        i += length;
    }
}

kernel void find(global const int *codes, global int *out, int key) {
    size_t i = 0;
    for (; i < (size_t)-1; i++) // expect: unchecked
        if (codes[i] == key) break; // expect: out-of-bounds offset=16
    out[1] = i;
}
// except: rusticl, llvmpipe ends a loop after 65535 rounds
