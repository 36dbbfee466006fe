// Without a fault there is no limit, and after one an ordinary loop still runs to its end.
// buffer: data int[2] = 1
// buffer: out int[2]
// launch: count(data, out, 10000000, 0)
// launch: count(data, out, 1000, 1)
// result: out = 10000000 1000
kernel void count(volatile global int *data, global int *out, int rounds, int slot) {
    int sum = data[2 * slot] * slot; // expect: out-of-bounds offset=8 count=1
    while (sum != rounds) sum += data[sum & 1];
    out[slot] = sum;
}
// except: rusticl, llvmpipe ends a loop after 65535 rounds
