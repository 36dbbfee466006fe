// buffer: bytes uchar[16] = 1
// launch: increment(bytes, 2)
kernel void increment(global uchar *bytes, int offset) {
    volatile global uint *word = (volatile global uint *)(bytes + offset);
    uint old = 0x01010101;
    atomic_cmpxchg(word, old, old + 1); // expect: misaligned offset=2
}
