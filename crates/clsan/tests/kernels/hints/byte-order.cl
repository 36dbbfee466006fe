// The swapped numbers are 3, 200, 30 and 16.
// buffer: data int[256]
// buffer: words int[5] = 50331648 -939524096 123456789 -2147483648 16777217
// buffer: shorts ushort[2] = 7680 300
// launch: indices(data, words, shorts)
// launch: bounds(data, 268435456, 65536)
kernel void indices(global int *data, global const int *words, global const ushort *shorts) {
    int i = get_global_id(0), row = words[0];
    data[words[0]] = 1;         // expect: out-of-bounds hint=byte-order
    data[words[1]] = 1;         // expect: out-of-bounds hint=byte-order
    data[4 * row + i + 2] = 1;  // expect: out-of-bounds hint=byte-order
    data[shorts[0]] = 1;        // expect: out-of-bounds hint=byte-order
    data[words[2]] = 1;         // expect: out-of-bounds hint=none
    data[words[3]] = 1;         // expect: out-of-bounds hint=none
    data[words[4]] = 1;         // expect: out-of-bounds hint=none
    data[shorts[1]] = 1;        // expect: out-of-bounds hint=none
}

kernel void bounds(global int *data, int count, int plain) {
    int i = get_global_id(0);
    for (int k = 0; k < 300; k++)
        if (k < count) data[k] = 1; // expect: out-of-bounds hint=byte-order
    data[(i + 1) << 24] = 1;        // expect: out-of-bounds hint=none
    data[plain / 128] = 1;          // expect: out-of-bounds hint=none
}
