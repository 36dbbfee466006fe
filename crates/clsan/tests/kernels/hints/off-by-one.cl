// buffer: data int[16]
// buffer: lengths int[2] = 12 -1
// launch: edges(data, lengths, 16) global=16 local=16
kernel void edges(global int *data, global const int *lengths, int n) {
    local int tile[16];
    int i = get_global_id(0), own[8];
    data[i + 1] = 1;                                 // expect: out-of-bounds hint=off-by-one
    data[i - 1] = 1;                                 // expect: out-of-bounds hint=off-by-one
    for (int k = 0; k <= n; k++) data[k] = 1;        // expect: out-of-bounds hint=off-by-one
    tile[i + 1] = 1;                                 // expect: out-of-bounds hint=off-by-one
    tile[i - 1] = 1;                                 // expect: out-of-bounds hint=off-by-one
    for (int k = 0; k <= 8; k++) own[k] = 1;         // expect: out-of-bounds hint=off-by-one
    for (int k = 8; k > 0; k--) own[k] = 1;          // expect: out-of-bounds hint=off-by-one
    tile[min(3 * i, n)] = 1;                         // expect: out-of-bounds hint=off-by-one
    tile[min(4 * i, 20)] = 1;                        // expect: out-of-bounds hint=none
    data[i + 2] = 1;                                 // expect: out-of-bounds hint=none
    data[i - 2] = 1;                                 // expect: out-of-bounds hint=none
    for (int k = 0; k < n + 3; k++) data[k] = 1;     // expect: out-of-bounds hint=none
    tile[i + 2] = 1;                                 // expect: out-of-bounds hint=none
    for (int k = 0; k <= 9; k++) own[k] = 1;         // expect: out-of-bounds hint=none
    for (int k = 0; k < lengths[0]; k++) own[k] = 1; // expect: out-of-bounds hint=none
    data[lengths[1]] = 1;                            // expect: out-of-bounds hint=none
}
