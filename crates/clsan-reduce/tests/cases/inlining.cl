// passes: inlining qualifiers control
typedef uint u32;
typedef u32 word;
static inline word twice(const word x) { return x + x; }
void store(global word *out, word values[2]) { out[0] = values[0]; out[1] = values[1]; }
__attribute__((reqd_work_group_size(1, 1, 1))) kernel void k(global word *restrict out) {
    word pair[2] = {1, 2};
    pair[0] = 3 * twice(out[0]);
    store(out, pair);
}
// becomes
kernel void k(global uint * out) {
    uint pair[2] = {1, 2};
    uint x = out[0];
    pair[0] = 3 * (x + x);
    out[0] = pair[0];
    out[1] = pair[1];
}
