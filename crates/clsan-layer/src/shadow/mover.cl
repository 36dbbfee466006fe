// Gives the bits from `start` to `end` of `to` the values of those from `source` on in `from`. With no `copies`
// they become zero. Each work-item has one word, whose other bits a twin on another queue may be changing.
__kernel void move_marks(__global uint *to, ulong start, ulong end, __global const uchar *from, ulong source, uint copies) {
    ulong word = start / 32 + get_global_id(0);
    ulong first = max(32 * word, start), last = min(32 * word + 32, end);
    if (first >= last) return;
    uint count = last - first, mask = ~0u >> (32 - count) << (uint)(first % 32);
    ulong at = source + (first - start), window = 0;
    for (uint k = 0; copies && 8 * k < at % 8 + count; k++) window |= (ulong)from[at / 8 + k] << 8 * k;
    uint bits = (uint)(window >> at % 8) << (uint)(first % 32) & mask;
#ifdef __BIG_ENDIAN__
    mask = as_uint(as_uchar4(mask).wzyx);
    bits = as_uint(as_uchar4(bits).wzyx);
#endif
    if (count == 32) to[word] = bits;
    else atomic_xor(to + word, (to[word] ^ bits) & mask);
}
