// The marks of memory: one for each byte, which is zero if that is set.
//
// A buffer's marks are bits, and the address of one counts in bits. All others are bytes.
// Four aligned bytes that were unset together hold their word's origin and computation, as digits.
// A byte alone has room for the first few origins, computations or births. What memory does not tell of an
// origin, the load that finds it stands in for.

// Digits run from 1 to this.
#define __CLSAN_BASE 127u
#define __CLSAN_FEW (__CLSAN_BIRTH_SLOTS ? 30u : 63u)
#define __CLSAN_FIRST_ORIGIN 128u
#define __CLSAN_FIRST_COMPUTATION (__CLSAN_FIRST_ORIGIN + __CLSAN_FEW)
// Then come 64 births, and any later one of each cause.
#define __CLSAN_FIRST_BORN (__CLSAN_FIRST_COMPUTATION + __CLSAN_FEW)
#define __CLSAN_WAS_BORN (__CLSAN_FIRST_BORN + 64)
#define __CLSAN_WAS_COMPUTED 0xfeu
#define __CLSAN_NEVER_WRITTEN 0xffu

typedef ushort __attribute__((may_alias)) __clsan_mark_pair;
typedef uint __attribute__((may_alias)) __clsan_mark_word;
// Only through atomics can a work-item learn of what another group wrote.
#if __CLSAN_ATOMICS
#define __CLSAN_MARKS __global volatile
#define __CLSAN_NEAR_MARKS __local volatile
#else
#define __CLSAN_MARKS __global
#define __CLSAN_NEAR_MARKS __local
#endif
#if __CLSAN_NEAR_SHADOWS
#define __CLSAN_LOCAL_MARKS __CLSAN_NEAR_MARKS
#else
#define __CLSAN_LOCAL_MARKS __CLSAN_MARKS
#endif
// Intel's CPU runtime 2026.2 drops some plain stores to private marks.
#if __CLSAN_ON_INTEL_CPU
#define __CLSAN_PRIVATE_MARKS __private volatile
#else
#define __CLSAN_PRIVATE_MARKS __private
#endif

// `piece` is 1, 2 or 4.
#define __CLSAN_PEEK_IN(space) \
    (piece == 4 ? *(space __clsan_mark_word *)(size_t)at : piece == 2 ? *(space __clsan_mark_pair *)(size_t)at : *(space uchar *)(size_t)at)
#define __CLSAN_POKE_IN(space) \
    (piece == 4   ? (*(space __clsan_mark_word *)(size_t)at = mark) \
     : piece == 2 ? (*(space __clsan_mark_pair *)(size_t)at = mark) \
                  : (*(space uchar *)(size_t)at = mark))

// A buffer outlives the twin, and so the numbers of its checks.
__CLSAN_HOT bool __clsan_keeps_origins(uint tracks) {
    return tracks & (__CLSAN_IS_PRIVATE | __CLSAN_IS_LOCAL);
}

// The shift has a sign, since some devices' addresses start with ones.
__CLSAN_HOT size_t __clsan_byte_with_bit(ulong at) {
    return (long)at >> 3;
}

// Changes `count` bits of one word. Its others are for other work-items, so that takes an atomic.
__CLSAN_HOT void __clsan_poke_bits(ulong at, uint count, bool is_unset) {
    __CLSAN_MARKS uint *word = (__CLSAN_MARKS uint *)__clsan_byte_with_bit(at & ~31UL);
    uint mask = ~0u >> (32 - count) << (uint)(at % 32);
#ifdef __BIG_ENDIAN__
    mask = as_uint(as_uchar4(mask).wzyx);
#endif
    if (is_unset) atomic_or(word, mask);
    else if (*word & mask) atomic_and(word, ~mask);
}

__CLSAN_HOT uint __clsan_peek(ulong at, uint piece, uint tracks) {
    if (tracks & __CLSAN_HAS_TAIL) return (long)(at + piece) > 0 ? __CLSAN_NEVER_WRITTEN : 0;
    if (!__clsan_keeps_origins(tracks))
        return *(__CLSAN_MARKS uchar *)__clsan_byte_with_bit(at) >> (uint)(at % 8) & ((1u << piece) - 1) ? __CLSAN_NEVER_WRITTEN : 0;
    if (tracks & __CLSAN_IS_PRIVATE) return __CLSAN_PEEK_IN(__CLSAN_PRIVATE_MARKS);
    return __CLSAN_PEEK_IN(__CLSAN_LOCAL_MARKS);
}

__CLSAN_HOT void __clsan_poke(ulong at, uint piece, uint tracks, uint mark) {
    if (!__clsan_keeps_origins(tracks)) __clsan_poke_bits(at, piece, mark);
    else if (tracks & __CLSAN_IS_PRIVATE) __CLSAN_POKE_IN(__CLSAN_PRIVATE_MARKS);
    else __CLSAN_POKE_IN(__CLSAN_LOCAL_MARKS);
}

__CLSAN_HOT uint __clsan_byte_mark(ulong marks) {
    uint origin = (uint)(marks >> 32 & 0x3fff) - 1, computation = __CLSAN_EARLIEST_COMPUTATION - (uint)(marks >> 47 & 0x1fff);
#if __CLSAN_BIRTH_SLOTS
    uint birth = __clsan_birth_of(marks);
    if (__clsan_is_born(marks)) return birth < 64 ? __CLSAN_FIRST_BORN + birth : __CLSAN_WAS_BORN + (marks >= __CLSAN_NON_FINITE);
#endif
    if (marks & __CLSAN_COMPUTATION)
        return computation < __CLSAN_FEW ? __CLSAN_FIRST_COMPUTATION + computation : __CLSAN_WAS_COMPUTED;
    return origin < __CLSAN_FEW ? __CLSAN_FIRST_ORIGIN + origin : __CLSAN_NEVER_WRITTEN;
}

__CLSAN_HOT uint __clsan_quad_mark(ulong marks) {
    uint number = (uint)(marks >> 32 & 0x3fff) | (uint)(marks >> 47 & 0x1fff) << 14, base = __CLSAN_BASE;
    return 0x01010101u + (number % base | number / base % base << 8 | number / (base * base) % base << 16 |
                          number / (base * base * base) << 24);
}

// The upper half of a word, from the unset byte at `at`.
__CLSAN_HOT ulong __clsan_history(ulong at, uint tracks, uint check) {
    uint mark = __clsan_peek(at, 1, tracks), base = __CLSAN_BASE;
    ulong told = 0;
    if (mark <= base) {
        uint digits = __clsan_peek(at & ~3UL, 4, tracks);
        bool is_whole = !((digits | (digits - 0x01010101u)) & 0x80808080u);
        digits -= 0x01010101u;
        uint number = (((digits >> 24) * base + (digits >> 16 & 0xff)) * base + (digits >> 8 & 0xff)) * base + (digits & 0xff);
        told = is_whole ? (ulong)(number & 0x3fff) << 32 | (ulong)(number >> 14 & 0x1fff) << 47 : 0;
    } else if (mark < __CLSAN_FIRST_COMPUTATION) told = __clsan_origin(mark - __CLSAN_FIRST_ORIGIN);
    else if (mark < __CLSAN_FIRST_BORN) told = (ulong)(__CLSAN_EARLIEST_COMPUTATION - (mark - __CLSAN_FIRST_COMPUTATION)) << 47;
#if __CLSAN_BIRTH_SLOTS
    else if (mark < __CLSAN_WAS_BORN)
        told = __clsan_born(__CLSAN_NON_FINITE_BIRTHS >> (mark - __CLSAN_FIRST_BORN) & 1 ? __CLSAN_NON_FINITE : __CLSAN_UNDEFINED,
                            mark - __CLSAN_FIRST_BORN);
    else if (mark < __CLSAN_WAS_COMPUTED)
        told = __clsan_born(mark == __CLSAN_WAS_BORN ? __CLSAN_UNDEFINED : __CLSAN_NON_FINITE, __CLSAN_NO_BIRTH);
#endif
    else if (mark == __CLSAN_WAS_COMPUTED) told = __CLSAN_SOME_COMPUTATION;
    return told & __CLSAN_ORIGIN ? told : told | __clsan_origin(check);
}

// The slices that hold byte `k` of a value.
__CLSAN_HOT uint __clsan_slices_at(uint k, uint grain) {
    return (grain < 8 ? (1u << 8 / grain) - 1 : 1u) << 8 * k / grain;
}

// The upper half of the word of a bad value that was born, if any of `size` bytes holds one.
__CLSAN_SHADOW ulong __clsan_born_among(ulong at, uint tracks, size_t size) {
    ulong born = 0;
#pragma unroll 1
    for (size_t k = 0; __CLSAN_BIRTH_SLOTS && __clsan_keeps_origins(tracks) && (tracks & __CLSAN_HAS_MARKS) && k < size; k++) {
        ulong own = __clsan_peek(at + k, 1, tracks) ? __clsan_history(at + k, tracks, 0) : 0;
        born = __clsan_is_born(own) && own > born ? own : born;
    }
    return born;
}

// The word for `size` bytes.
__CLSAN_SHADOW ulong __clsan_word_of(ulong at, uint tracks, uint size, uint grain, uint check) {
    uint slices = 0, last = 0;
#pragma unroll 1
    for (uint k = 0; k < size; k++) {
        bool is_unset = __clsan_peek(at + k, 1, tracks);
        slices |= is_unset ? __clsan_slices_at(k, grain) : 0;
        last = is_unset ? k : last;
    }
    ulong born = __CLSAN_BIRTH_SLOTS ? __clsan_born_among(at, tracks, size) : 0;
    return slices ? slices | (born ? born : __clsan_history(at + last, tracks, check)) : 0;
}

// A word for `size` bytes, however many, if none of them is set or one holds a bad value that was born.
__CLSAN_SHADOW ulong __clsan_word_if_whole(ulong at, uint tracks, size_t size, uint check) {
    ulong born = __CLSAN_BIRTH_SLOTS ? __clsan_born_among(at, tracks, size) : 0;
    if (born) return born | 1;
    bool is_whole = size && (tracks & __CLSAN_HAS_MARKS);
#pragma unroll 1
    for (size_t k = 0; is_whole && k < size; k++) is_whole = __clsan_peek(at + k, 1, tracks);
    return is_whole ? 1 | __clsan_history(at, tracks, check) : 0;
}

// How a value lies in memory: `count` lanes of `size` bytes, with `grain` bits in a slice. `piece`
// divides the address and the size. Only the `lanes` in that mask are meant.
#define __CLSAN_LAYOUT uint piece, uint size, uint count, uint grain, uint lanes
#define __CLSAN_SAME_LAYOUT piece, size, count, grain, lanes

__CLSAN_MARKING ulong __clsan_read_marks(ulong first, uint tracks, __CLSAN_LAYOUT, size_t offset, uint object,
                                         uint check, __clsan_state *state) {
    if (!(tracks & __CLSAN_HAS_MARKS)) return 0;
    uint any = 0;
    for (uint k = __CLSAN_FIRST_MARK; k < size * count; k += piece)
        if (lanes >> k / size & 1) any |= __clsan_peek(first + k, piece, tracks);
    if (!__CLSAN_UNLIKELY(any)) return 0;
    ulong marks = __clsan_word_of(first, tracks, size * count, grain, check);
    if (__clsan_is_born(marks)) return marks;
    if ((marks & __CLSAN_ORIGIN) == __clsan_origin(check)) __clsan_place_origin(offset, object, check, state);
    state->unset_marks = first;
    return __clsan_found(marks, state);
}

__CLSAN_HOT ulong __clsan_load_marks(size_t at, __CLSAN_LAYOUT, __clsan_bounds bounds, uint check, __clsan_state *state) {
    if (__CLSAN_BIRTH_SLOTS && state->is_untraced) return 0;
    return __clsan_read_marks(bounds.marks + at, bounds.tracks, __CLSAN_SAME_LAYOUT, at - bounds.base, bounds.object, check, state);
}

// Whether a word that is being filled goes back to where it was loaded from.
__CLSAN_HOT bool __clsan_is_refill(ulong first, ulong marks, const __clsan_state *state) {
    return (marks & __CLSAN_FILLING) && first == state->unset_marks;
}

// A byte that is being filled bit by bit counts as set from the first, since its mark cannot tell which are.
__CLSAN_SHADOW void __clsan_write_unset(ulong first, uint tracks, __CLSAN_LAYOUT, ulong marks, bool is_refill) {
    uint run = 0;
#pragma unroll 1
    for (uint k = 0; k < size * count; k++) {
        uint own = __clsan_slices_at(k, grain), unset = (uint)marks & own;
        bool is_meant = lanes >> k / size & 1, is_unset = is_refill ? unset == own : unset;
        uint mark = __clsan_keeps_origins(tracks) ? __clsan_byte_mark(marks) : __CLSAN_NEVER_WRITTEN;
        if (is_meant) __clsan_poke(first + k, 1, tracks, is_unset ? mark : 0);
        run = is_meant && is_unset ? run + 1 : 0;
        if (run >= 4 && (first + k) % 4 == 3 && __clsan_keeps_origins(tracks))
            __clsan_poke(first + k - 3, 4, tracks, __clsan_quad_mark(marks));
    }
}

// What a work-item stores after a contained load may be unset only because of that.
__CLSAN_MARKING void __clsan_write_marks(ulong first, uint tracks, __CLSAN_LAYOUT, ulong marks, __clsan_state *state) {
    if (!(tracks & __CLSAN_HAS_MARKS)) return;
#if __CLSAN_BIRTH_SLOTS
    if (tracks & __CLSAN_IS_LOCAL) __clsan_share(marks, state);
#endif
    if (__CLSAN_UNLIKELY(marks && !state->is_excused))
        __clsan_write_unset(first, tracks, __CLSAN_SAME_LAYOUT, marks, __clsan_is_refill(first, marks, state));
    // One atomic serves a whole vector.
    else if (!__clsan_keeps_origins(tracks) && piece < size * count && !(~lanes << (32 - count)) && first % 32 + size * count <= 32)
        __clsan_poke_bits(first, size * count, false);
    else
        for (uint k = __CLSAN_FIRST_MARK; k < size * count; k += piece)
            if (lanes >> k / size & 1) __clsan_poke(first + k, piece, tracks, 0);
}

__CLSAN_HOT void __clsan_store_marks(size_t at, __CLSAN_LAYOUT, ulong marks, __clsan_bounds bounds, __clsan_state *state) {
    if (__CLSAN_BIRTH_SLOTS && state->is_untraced) return;
    __clsan_write_marks(bounds.marks + at, bounds.tracks, __CLSAN_SAME_LAYOUT, marks, state);
}

// As `__clsan_publish`, before a store. Nothing is lost if the unset parts were unset there already,
// and are either spare lanes or what is still to be filled of the word that was loaded from there.
__CLSAN_HOT ulong __clsan_publish_at(size_t at, __CLSAN_LAYOUT, ulong marks, __clsan_bounds bounds, uint check,
                                     __clsan_state *state) {
    if (!__CLSAN_UNLIKELY(marks) || __clsan_keeps_origins(bounds.tracks)) return marks;
    bool is_partial = __clsan_has_set_lane(marks, 8 * size / grain, lanes);
    bool is_refill = __clsan_is_refill(bounds.marks + at, marks, state);
    bool may_be_quiet = (is_partial || is_refill) && !__clsan_is_born(marks) && (bounds.tracks & __CLSAN_HAS_MARKS);
    if (may_be_quiet && !((uint)marks & ~(uint)__clsan_word_of(bounds.marks + at, bounds.tracks, size * count, grain, 0)))
        return marks;
    return __clsan_publish(marks, is_partial, check, state);
}

// Copies marks, and returns whether any was of an unset byte. With no `from_tracks` they are all zero.
__CLSAN_SHADOW bool __clsan_move_marks(ulong to, uint to_tracks, ulong from, uint from_tracks, size_t size,
                                       uint check) {
    bool has_any = false, has_origins = __clsan_keeps_origins(to_tracks);
    bool reads = from_tracks & __CLSAN_HAS_MARKS, writes = to_tracks & __CLSAN_HAS_MARKS;
    // Most are set, and go a word at a time.
    size_t k = 0, whole = ((reads ? from : 0) | (writes ? to : 0)) % 4 ? 0 : size / 4 * 4;
#pragma unroll 1
    for (; k < whole && !(reads && __clsan_peek(from + k, 4, from_tracks)); k += 4)
        if (writes) __clsan_poke(to + k, 4, to_tracks, 0);
    uint run = 0;
#pragma unroll 1
    for (; k < size; k++) {
        uint mark = reads ? __clsan_peek(from + k, 1, from_tracks) : 0;
        ulong born = __CLSAN_BIRTH_SLOTS && mark ? __clsan_born_among(from + k, from_tracks, 1) : 0;
        has_any |= mark && !born;
        run = mark == __CLSAN_NEVER_WRITTEN ? run + 1 : 0;
        bool is_lost = !has_origins || (mark <= __CLSAN_BASE && (to - from) % 4);
        // A store to a buffer has reported it.
        if (born) mark = !has_origins ? 0 : is_lost ? __clsan_byte_mark(born) : mark;
        else if (mark) mark = is_lost ? __CLSAN_NEVER_WRITTEN : run ? __clsan_byte_mark(__clsan_origin(check)) : mark;
        if (!writes) continue;
        __clsan_poke(to + k, 1, to_tracks, mark);
        if (run >= 4 && (to + k) % 4 == 3 && has_origins)
            __clsan_poke(to + k - 3, 4, to_tracks, __clsan_quad_mark(__clsan_origin(check)));
    }
    return has_any;
}

// The marks of a record that is a value are a private array, or NULL if it is all set.
#define __CLSAN_OWN_MARKS (__CLSAN_HAS_MARKS | __CLSAN_IS_PRIVATE)
#define __CLSAN_NO_ORIGIN 0x3fffu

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

// The array has room for whole words.
__CLSAN_HOT void __clsan_unset_record(uchar *marks, size_t size, uint check) {
    for (uint k = __CLSAN_FIRST; k < size; k += 4) *(__clsan_mark_word *)(marks + k) = __clsan_quad_mark(__clsan_origin(check));
}

__CLSAN_HOT ulong __clsan_member_marks(const uchar *marks, size_t offset, uint size, uint grain) {
    return marks ? __clsan_word_of((size_t)(marks + offset), __CLSAN_OWN_MARKS, size, grain, __CLSAN_NO_ORIGIN) : 0;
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
