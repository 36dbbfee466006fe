// The address comes from an earlier launch, and only the offset from another buffer.
// buffer: saved long[1]
// buffer: text int[4] = 5 6 0 0
// buffer: out int[4]
// launch: save(saved, out)
// launch: mark(saved, text, out)
// result: out = 0 0 9 0
kernel void save(global ulong *saved, global int *out) { *saved = (ulong)out; }

kernel void mark(global ulong *saved, global int *text, global int *out) {
    global int *end = text;
    while (*end) end++;
    *(global int *)(*saved + (end - text) * sizeof(int)) = 9;
    *saved = 0;
}
