// Image coordinates.

__CLSAN_HOT long __clsan_pack(int coordinate, int bits) {
    int limit = (1u << (bits - 1)) - 1;
    return (uint)(coordinate > limit ? limit : coordinate < -limit ? -limit : coordinate) & (2u * limit + 1);
}

// Lanes that are not in use hold the coordinate 0 and the size 1. The first `count` are reported.
__CLSAN_HOT bool __clsan_has_texel(int4 at, int4 size, int count, bool is_read, __clsan_bounds image,
                                   uint check, __clsan_state *state) {
    if (__CLSAN_UNLIKELY((uint)at.x >= (uint)size.x || (uint)at.y >= (uint)size.y ||
                         (uint)at.z >= (uint)size.z || (uint)at.w >= (uint)size.w)) {
        int bits = count == 3 ? 21 : 32;
        long packed = __clsan_pack(at.x, bits) | __clsan_pack(at.y, bits) << bits;
        if (count == 3) packed |= __clsan_pack(at.z, bits) << 42;
        __clsan_note(check, packed, image.object, true, state);
        __clsan_spend(__CLSAN_ROUNDS_PER_FAULT, state);
        __clsan_excuse(is_read, state);
        return false;
    }
    return true;
}

// The texel that a sampled coordinate lies in. Only the coordinate must be inside the image, though a
// linear filter near the edge reaches further; there the edge itself counts as inside.
__CLSAN_HOT int __clsan_sampled(float coordinate, int size, uint sampler) {
    float at = sampler & __CLSAN_NORMALIZED ? coordinate * size : coordinate;
    if ((sampler & __CLSAN_LINEAR) && at == size) return size - 1;
    return at == at ? convert_int_sat_rtn(at) : -1;
}

__CLSAN_HOT int __clsan_level_size(int size, int level) {
    return size >> level > 0 ? size >> level : 1;
}
