// flags: --harden
// buffer: out int[6] = 9
// launch: stale(out, 0)
// result: out = 1 64 0 0 0 5
constant int table[2] = {5, 6};

int *dead(void) {
    int gone[64];
    return gone;
}

int count(int *stale) {
    int live[64], total = 0;
    for (int k = 0; k < 64; k++) live[k] = 1;
    // On a stack, these would be the bytes of `live` and of the checks' own bounds.
    for (int k = 0; k < 64; k++) stale[k] = -1;
    for (int k = 0; k < 64; k++) total += live[k];
    return total;
}

int runs_off(int zero) {
    if (zero) return 3;
}

kernel void stale(global int *out, int zero) {
    int own = 1, unset;
    *(global int *)(size_t)&own = 2; // expect: out-of-bounds
    *(global int *)(size_t)table = 2; // expect: out-of-bounds says=given
    out[0] = own;
    out[1] = count(dead());
    out[2] = runs_off(zero);
    out[3] = unset;
    out[4] = zero / 0 * zero;
    out[5] = table[zero];
}
// except: rusticl, its compiler fails on the original
