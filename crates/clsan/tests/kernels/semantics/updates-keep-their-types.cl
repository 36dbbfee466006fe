// buffer: bytes uchar[4] = 250
// buffer: ints int[6] = 7
// buffer: floats float[4] = 1.5
// buffer: out int[4]
// launch: update(bytes, ints, floats, out, 1)
// result: bytes = 4 125 251 0
// result: ints = 10 3 14 0 5 5
// result: out = 4 250 1 5
kernel void update(global uchar *bytes, global int *ints, global float2 *floats, global int *out, int n) {
    out[0] = bytes[n - 1] += 10;
    bytes[n] /= 2;
    out[1] = bytes[n + 1]++;
    out[2] = sizeof(bytes[n + 2] = 0);
    bytes[n + 2] >>= 8;
    ints[n - 1] *= 1.5f;
    ints[n] %= 4;
    ints[n + 1] <<= 33;
    ints[n + 2] ^= ints[n + 2];
    out[3] = ints[n + 3] = ints[n + 4] = 5.9f;
    floats[n] *= 2;
    floats[n - 1].y -= 0.25f;
}
