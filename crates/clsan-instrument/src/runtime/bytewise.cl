// The slow way to access $space memory: byte by byte, and only the pieces inside the object.

__CLSAN_COLD void __clsan_read_$space(void *to, $qualifier const volatile void *from, size_t offset,
                                      size_t whole, size_t size, size_t piece) {
#pragma unroll 1
    for (size_t k = 0; k < size; k++) {
        bool is_inside = __clsan_within(offset + k - k % piece, piece, whole);
        ((uchar *)to)[k] = is_inside ? (($qualifier const volatile uchar *)from)[k] : 0;
    }
}

#if $is_writable
// `pieces` has a bit for each piece that is to be written.
__CLSAN_COLD void __clsan_write_$space($qualifier volatile void *to, const void *from, size_t offset,
                                       size_t whole, size_t size, size_t piece, uint pieces) {
#pragma unroll 1
    for (size_t k = 0; k < size; k++) {
        if ((pieces >> (k / piece) & 1) && __clsan_within(offset + k - k % piece, piece, whole))
            (($qualifier volatile uchar *)to)[k] = ((const uchar *)from)[k];
    }
}
#endif
