// A store through one member of a union must show through another.
// buffer: out int[1]
// launch: pun(out, 1, 1)
// result: out = 9
typedef union { uint words[4]; ulong pairs[2]; } Block;

kernel void pun(global int *out, int x, int y) {
    Block block = {{0}};
    block.words[2 * x] = 5;
    block.pairs[y] = 9;
    out[0] = block.words[2 * x];
}
