// Follows values that were never set.
//
// Memory has a mark for each byte: zero if it is set, and otherwise where the unset value came from.
// A scalar or a vector has a word: a bit for each unset lane, and that origin above them. An origin
// is one more than the number of the check at a load or a declaration.

#define __CLSAN_LANES 0xffffu
#define __CLSAN_ORIGIN 0x7fff0000u
// Of a scalar, some bytes are set.
#define __CLSAN_PARTLY 0x80000000u
// The mark of a byte whose origin is whichever load finds it.
#define __CLSAN_NEVER_WRITTEN 0xffu

typedef ushort __attribute__((may_alias)) __clsan_mark_pair;
typedef uint __attribute__((may_alias)) __clsan_mark_word;
// Only through atomics can a work-item learn of what another group wrote.
#if __CLSAN_ATOMICS
#define __CLSAN_MARKS __global volatile
#else
#define __CLSAN_MARKS __global
#endif

__CLSAN_HOT uint __clsan_unset(uint lanes, uint like) {
    return lanes ? lanes | (like & __CLSAN_ORIGIN) : 0;
}

__CLSAN_HOT uint __clsan_origin(uint check) {
    return check < 0x7fff ? (check + 1) << 16 : 0;
}

__CLSAN_HOT uint __clsan_whole_lanes(uint marks) {
    return marks & __CLSAN_PARTLY ? 0 : marks & __CLSAN_LANES;
}

__CLSAN_HOT uint __clsan_either(uint first, uint second) {
    return __clsan_unset(__clsan_whole_lanes(first) | __clsan_whole_lanes(second), first ? first : second);
}

__CLSAN_HOT uint __clsan_times_lanes(uint marks, uint factor) {
    return __clsan_unset(__clsan_whole_lanes(marks) * factor, marks);
}

__CLSAN_HOT uint __clsan_choose(uint no, uint yes, uint mask) {
    return __clsan_either(__clsan_unset(__clsan_whole_lanes(no) & ~mask, no), __clsan_unset(__clsan_whole_lanes(yes) & mask, yes));
}

// `table` lists `count` lanes, four bits each.
__CLSAN_HOT uint __clsan_pick(uint marks, ulong table, uint count) {
    uint lanes = 0;
#pragma unroll
    for (uint k = 0; k < 16; k++) lanes |= (k < count ? marks >> (table >> 4 * k & 15) & 1 : 0) << k;
    return __clsan_unset(lanes, marks);
}

__CLSAN_HOT uint __clsan_put(uint old, uint marks, ulong table, uint count) {
    uint lanes = 0, named = 0;
#pragma unroll
    for (uint k = 0; k < 16; k++) {
        named |= (uint)(k < count) << (table >> 4 * k & 15);
        lanes |= (k < count ? __clsan_whole_lanes(marks) >> k & 1 : 0) << (table >> 4 * k & 15);
    }
    return __clsan_choose(old, __clsan_unset(lanes, marks), named);
}

// A new lane is unset if all the old ones in it are.
__CLSAN_HOT uint __clsan_resized(uint marks, uint old_size, uint old_count, uint size, uint count) {
    uint lanes = 0;
#pragma unroll
    for (uint k = 0; k < 16; k++) {
        uint span = size > old_size ? (1u << size / old_size) - 1 : 1;
        uint parts = k < count ? span << k * size / old_size & ((1u << old_count) - 1) : 0;
        lanes |= (uint)(parts && (__clsan_whole_lanes(marks) & parts) == parts) << k;
    }
    return __clsan_unset(lanes, marks);
}

__CLSAN_HOT void __clsan_report_unset(uint marks, bool is_error, uint check, __clsan_state *state) {
    bool is_placed = state->unset_origin == (marks & __CLSAN_ORIGIN);
    if (!state->is_excused)
        __clsan_note_more(check, state->unset_offset, is_placed ? state->unset_object : 0, marks, is_error, state);
}

// Returns what is left to report later.
__CLSAN_HOT uint __clsan_use(uint marks, uint lanes, bool only_whole, uint check, __clsan_state *state) {
    bool is_used = only_whole ? __clsan_whole_lanes(marks) == lanes : marks & lanes;
    if (__CLSAN_UNLIKELY(is_used)) __clsan_report_unset(marks, true, check, state);
    return is_used ? 0 : marks;
}

__CLSAN_HOT void __clsan_publish(uint marks, uint lanes, uint check, __clsan_state *state) {
    if (__CLSAN_UNLIKELY(__clsan_whole_lanes(marks) == lanes)) __clsan_report_unset(marks, false, check, state);
}

// `piece` is 1, 2 or 4.
__CLSAN_HOT uint __clsan_peek(__clsan_size at, uint piece, uint tracks) {
    if (tracks & __CLSAN_IS_PRIVATE)
        return piece == 4 ? *(__clsan_mark_word *)at : piece == 2 ? *(__clsan_mark_pair *)at : *(uchar *)at;
    return piece == 4   ? *(__CLSAN_MARKS __clsan_mark_word *)at
           : piece == 2 ? *(__CLSAN_MARKS __clsan_mark_pair *)at
                        : *(__CLSAN_MARKS uchar *)at;
}

__CLSAN_HOT void __clsan_poke(__clsan_size at, uint piece, uint tracks, uint mark) {
    mark *= 0x01010101u;
    if (tracks & __CLSAN_IS_PRIVATE) {
        if (piece == 4) *(__clsan_mark_word *)at = mark;
        else if (piece == 2) *(__clsan_mark_pair *)at = mark;
        else *(uchar *)at = mark;
    } else {
        if (piece == 4) *(__CLSAN_MARKS __clsan_mark_word *)at = mark;
        else if (piece == 2) *(__CLSAN_MARKS __clsan_mark_pair *)at = mark;
        else *(__CLSAN_MARKS uchar *)at = mark;
    }
}

// A buffer outlives the twin, and so the numbers of its checks.
__CLSAN_HOT uint __clsan_mark_for(uint origin, uint tracks) {
    bool is_kept = (tracks & (__CLSAN_IS_PRIVATE | __CLSAN_IS_LOCAL)) && origin - 1 < __CLSAN_NEVER_WRITTEN;
    return is_kept ? origin : __CLSAN_NEVER_WRITTEN;
}

// The word for `count` lanes of `size` bytes.
__CLSAN_SHADOW uint __clsan_word_of(__clsan_size at, uint tracks, uint size, uint count, uint check) {
    uint lanes = 0, mark = 0;
    bool has_any = false;
#pragma unroll 1
    for (uint lane = 0; lane < count; lane++) {
        bool is_whole = true;
#pragma unroll 1
        for (uint k = 0; k < size; k++) {
            uint own = __clsan_peek(at + lane * size + k, 1, tracks);
            is_whole &= own != 0;
            has_any |= own != 0;
            mark = own ? own : mark;
        }
        lanes |= (uint)is_whole << lane;
    }
    uint origin = mark == __CLSAN_NEVER_WRITTEN ? __clsan_origin(check) : mark << 16;
    return !lanes && has_any && count == 1 ? 1 | origin | __CLSAN_PARTLY : __clsan_unset(lanes, origin);
}

__CLSAN_HOT void __clsan_place_origin(size_t offset, uint object, uint check, __clsan_state *state) {
    state->unset_origin = __clsan_origin(check);
    state->unset_offset = offset;
    state->unset_object = object;
}

__CLSAN_MARKING uint __clsan_read_marks(__clsan_size first, uint tracks, uint piece, uint size, uint count, uint lanes,
                                        size_t offset, uint object, uint check, __clsan_state *state) {
    if (!(tracks & __CLSAN_HAS_MARKS)) return 0;
    uint any = 0;
    for (uint k = __CLSAN_FIRST_MARK; k < size * count; k += piece)
        if (lanes >> k / size & 1) any |= __clsan_peek(first + k, piece, tracks);
    if (!__CLSAN_UNLIKELY(any)) return 0;
    __clsan_place_origin(offset, object, check, state);
    return __clsan_word_of(first, tracks, size, count, check);
}

// `piece` divides the address and the size. Only the `lanes` that are meant are looked at first.
__CLSAN_HOT uint __clsan_load_marks(size_t at, uint piece, uint size, uint count, uint lanes, __clsan_bounds bounds,
                                    uint check, __clsan_state *state) {
    return __clsan_read_marks(bounds.marks + at, bounds.tracks, piece, size, count, lanes, at - bounds.base,
                              bounds.object, check, state);
}

// What a work-item stores after a contained load may be unset only because of that.
__CLSAN_MARKING void __clsan_write_marks(__clsan_size first, uint tracks, uint piece, uint size, uint count, uint lanes,
                                         uint marks, __clsan_state *state) {
    if (!(tracks & __CLSAN_HAS_MARKS)) return;
    uint mark = __clsan_mark_for(marks >> 16 & 0x7fff, tracks);
    uint unset = state->is_excused ? 0 : __clsan_whole_lanes(marks);
    for (uint k = __CLSAN_FIRST_MARK; k < size * count; k += piece)
        if (lanes >> k / size & 1) __clsan_poke(first + k, piece, tracks, unset >> k / size & 1 ? mark : 0);
}

__CLSAN_HOT void __clsan_store_marks(size_t at, uint piece, uint size, uint count, uint lanes, uint marks,
                                     __clsan_bounds bounds, __clsan_state *state) {
    __clsan_write_marks(bounds.marks + at, bounds.tracks, piece, size, count, lanes, marks, state);
}

// Copies marks, and returns whether any was not zero. With no `from_tracks` they are all zero.
__CLSAN_SHADOW bool __clsan_move_marks(__clsan_size to, uint to_tracks, __clsan_size from, uint from_tracks, size_t size,
                                       uint check) {
    bool has_any = false;
#pragma unroll 1
    for (size_t k = 0; k < size; k++) {
        uint mark = from_tracks & __CLSAN_HAS_MARKS ? __clsan_peek(from + k, 1, from_tracks) : 0;
        has_any |= mark != 0;
        if (mark) mark = __clsan_mark_for(mark == __CLSAN_NEVER_WRITTEN ? check + 1 : mark, to_tracks);
        if (to_tracks & __CLSAN_HAS_MARKS) __clsan_poke(to + k, 1, to_tracks, mark);
    }
    return has_any;
}

// The marks of a record that is a value are a private array, or NULL if it is all set.
#define __CLSAN_OWN_MARKS (__CLSAN_HAS_MARKS | __CLSAN_IS_PRIVATE)
#define __CLSAN_NO_ORIGIN 0x7fffu

__CLSAN_HOT void __clsan_load_record_marks(uchar *marks, size_t at, size_t size, __clsan_bounds bounds, uint check,
                                           __clsan_state *state) {
    if (__clsan_move_marks((size_t)marks, __CLSAN_OWN_MARKS, bounds.marks + at, bounds.tracks, size, check))
        __clsan_place_origin(at - bounds.base, bounds.object, check, state);
}

__CLSAN_HOT void __clsan_store_record_marks(const uchar *marks, size_t at, size_t size, __clsan_bounds bounds) {
    if (bounds.tracks & __CLSAN_HAS_MARKS)
        __clsan_move_marks(bounds.marks + at, bounds.tracks, (size_t)marks, marks ? __CLSAN_OWN_MARKS : 0, size, __CLSAN_NO_ORIGIN);
}

__CLSAN_HOT void __clsan_copy_record_marks(uchar *to, const uchar *from, size_t size) {
    __clsan_move_marks((size_t)to, __CLSAN_OWN_MARKS, (size_t)from, from ? __CLSAN_OWN_MARKS : 0, size, __CLSAN_NO_ORIGIN);
}

__CLSAN_HOT uint __clsan_member_marks(const uchar *marks, size_t offset, uint size, uint count) {
    return marks ? __clsan_word_of((size_t)(marks + offset), __CLSAN_OWN_MARKS, size, count, __CLSAN_NO_ORIGIN) : 0;
}

// A faulty store counts as setting whatever part of it is inside the object.
__CLSAN_HOT void __clsan_set_inside(size_t at, size_t size, __clsan_bounds bounds) {
    long offset = (ptrdiff_t)(at - bounds.base), start = offset < 0 ? 0 : offset;
    long end = offset + (long)size < (long)bounds.size ? offset + (long)size : (long)bounds.size;
    if (start < end) __clsan_store_record_marks(0, bounds.base + start, end - start, bounds);
}

__CLSAN_HOT void __clsan_reset_marks(__clsan_mark_word *marks, uint words, bool is_set) {
    for (uint k = __CLSAN_FIRST; k < words; k++) marks[k] = is_set ? 0 : ~0u;
}
