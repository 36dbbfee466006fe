// buffer: data int[1]
// buffer: out int[3]
// launch: once(data, out, 5)
// result: out = 8 4 11
kernel void once(global int *data, global int *out, int i) {
    int value = 1;
    data[i++] = value++;         // expect: out-of-bounds offset=20
    data[i++] += value++;        // expect: out-of-bounds offset=24
    atomic_add(data + i++, value++); // expect: out-of-bounds offset=28
    out[2] = data[i] = 11;       // expect: out-of-bounds object=data offset=32
    out[0] = i, out[1] = value;
}
