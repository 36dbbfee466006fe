// What every twin starts with. The `__CLSAN_*` numbers are defined above this text.

#if __OPENCL_C_VERSION__ >= 120 && defined __CLSAN_DRAFT
// A draft is for short launches, and is quicker to compile with nothing inlined.
#define __CLSAN_STATIC static
#define __CLSAN_HOT static
#elif __OPENCL_C_VERSION__ >= 120
#define __CLSAN_STATIC static
#define __CLSAN_HOT static inline __attribute__((always_inline))
#else
// OpenCL C 1.1 has no `static`, and an inline function has no body unless it is inlined.
#define __CLSAN_STATIC __attribute__((always_inline))
#define __CLSAN_HOT inline __attribute__((always_inline))
#endif
#if (defined __x86_64__ || defined __aarch64__) && !defined __NV_CL_C_VERSION
#define __CLSAN_ON_CPU 1
#else
#define __CLSAN_ON_CPU 0
#endif
// Its front end compiles for SPIR, so the test above misses it.
#ifdef cl_intel_vec_len_hint
#define __CLSAN_ON_INTEL_CPU 1
#else
#define __CLSAN_ON_INTEL_CPU 0
#endif
#ifndef __CLSAN_KERNEL
#define __CLSAN_KERNEL
#endif
// On a CPU, calling the slow paths keeps compile times down. On NVIDIA's driver 580, a kernel that
// holds any real call runs up to four times slower, even if the call is never made.
#if __OPENCL_C_VERSION__ >= 120 && __CLSAN_ON_CPU
#define __CLSAN_COLD static __attribute__((noinline))
#else
#define __CLSAN_COLD __CLSAN_HOT
#endif
// A CPU's compiler cuts a kernel into loops over the work-items, from barrier to barrier. PoCL's fails
// if the optimizer has merged a branch that work-items take differently with one that leads to a barrier.
// It builds the sub-group functions from barriers.
#define __CLSAN_CUT_AT_BARRIERS (__CLSAN_ON_CPU && (__CLSAN_BARRIERS || __CLSAN_SUB_GROUPS))

// A CPU's compiler takes 20 ms for each inlined access, and more as they add up. Across barriers, PoCL
// would keep each call's bounds for every work-item.
#if __CLSAN_MANY_CHECKS && !__CLSAN_CUT_AT_BARRIERS && !__CLSAN_HARDENED
#define __CLSAN_ACCESSOR __CLSAN_COLD
#else
#define __CLSAN_ACCESSOR __CLSAN_HOT
#endif

// Zero, for the start of a loop that is inlined into the kernel. PoCL adds barriers to a loop whose ends
// seem the same in the whole group, even inside one that work-items leave in different rounds.
#if __CLSAN_CUT_AT_BARRIERS
#define __CLSAN_FIRST ((uint)(get_local_id(0) >> 30))
#else
#define __CLSAN_FIRST 0
#endif
// The marks of local memory are in global memory, unless the shadows are near.
#define __CLSAN_SHADOW_FENCE (__CLSAN_NEAR_SHADOWS ? CLK_LOCAL_MEM_FENCE : __CLSAN_TRACKS ? CLK_GLOBAL_MEM_FENCE : 0)
#define __CLSAN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// Newer versions of LLVM drop a whole path that indexes a constant NULL, and its checks with it.
#if __clang_major__ >= 13
#define __CLSAN_NULL(type) ((type)((size_t)(type)0 + __clsan->zero))
#else
#define __CLSAN_NULL(type) ((type)0)
#endif

// PoCL 3.1 moves a `__local` variable, but not its address if that has been folded into a function
// that is really called. Intel's CPU runtime loses a store to a mark if it can see which variable the
// mark's address was computed from. Adding this hides the variable from both.
#define __CLSAN_BLUR(state) ((__CLSAN_ON_CPU || __CLSAN_ON_INTEL_CPU) && __CLSAN_TRACKS ? (state)->zero : 0)

// Intel's CPU runtime moves `__local` variables too, and misses a constant address where two paths meet.
#if __CLSAN_ON_INTEL_CPU
#define __CLSAN_LOCAL(variable) (*(&variable + __clsan->zero))
#else
#define __CLSAN_LOCAL(variable) variable
#endif

// The object that a pointer came from. For an image, `size` holds its format, and above that its
// width; for a sampler, `base` holds its bits.
typedef struct {
    __clsan_size base, size;
    uint object;
#if __CLSAN_MEMBERS
    // The array member that the pointer is confined to, unless `member` is zero.
    uint member;
    __clsan_size member_base, member_size;
#endif
#if __CLSAN_TRACKS
    // See `shadow.cl`.
    uint tracks;
    __clsan_size cells;
    ulong marks;
#endif
#if __CLSAN_CLAIMS
    // See `claims.cl`.
    uint claimant;
    __clsan_size claims;
#endif
} __clsan_bounds;

typedef struct {
    __clsan_size place, at;
    __clsan_bounds bounds;
} __clsan_stray;

typedef struct {
    long offset;
    uint check, object;
#if __CLSAN_FEW_CHECKS
    // Unless `stride` is zero, these stand for the offset; a negative one marks a signed index.
    // What a check sets to a constant takes no register, as details start undefined.
    uint index;
    int stride;
#endif
#if __CLSAN_TRACKS
    // The other access of a race, or the marks of an unset value.
    ulong more;
#endif
} __clsan_detail;

// See `births.cl`.
typedef struct {
    ulong a, b, c;
    uint facts, used_at;
} __clsan_birth;

typedef struct {
    uint words[__CLSAN_MASK_WORDS];
} __clsan_mask;

// One work-item's state. It is only ever indexed by constants, so it lives in registers.
typedef struct {
    __clsan_mask failed;
    uint slots_in_use, slots_of_errors;
    // Zero until an access is contained; then it grows until loops are cut short.
    uint spent;
    // Written only when a check fails for the first time. With few checks these are registers too:
    // in memory they would stop NVIDIA's driver 580 from keeping small private arrays out of it.
    __clsan_detail *details;
#if __CLSAN_LISTED_OBJECTS
    __clsan_bounds objects[__CLSAN_LISTED_OBJECTS];
#endif
#if __CLSAN_HARDENED
    __private uchar *homes;
#endif
    // See `search.cl`.
#if __CLSAN_STRAYS
    __clsan_stray *strays;
    // Of the pointer that was last loaded or stored.
    __clsan_size last_place;
#endif
    uint stray_count;
    bool has_lost_stray;
    bool is_open_world;
    // The compiler cannot tell that.
    uint zero;
    __global const ulong *allocations;
    uint group_rounds;
    __local volatile uint *group_stops;
    // In lockstep: where the group votes, and whether the work-item is idle in the call being made.
    __local volatile uint *ballots;
    uint ballot;
    bool is_idle, is_missed;
    // The async copies that have not been waited for, and the check of the latest.
    uint copies, last_copy;
    bool has_copied;
#if __CLSAN_TRACKS
    // A load was contained or a barrier missed, so that what the shadows show may only follow from that.
    bool is_excused;
    bool has_read_unset;
    // A loop is having its first run, without the tests of the `float` check and without marks in memory.
    bool is_untraced;
    // In lockstep, whether any work-item made the latest call that was voted on.
    bool is_call_made;
    struct __clsan_tracker *tracker;
    __clsan_size cells, local_cells, local_marks;
    ulong allocation_cells;
    // The latest load that found something unset.
    uint unset_origin, unset_object;
    long unset_offset;
    ulong unset_marks;
#endif
#if __CLSAN_BIRTH_SLOTS
    __clsan_birth *births;
    // A bit for each of those.
    uint births_held, births_used, births_shared;
#endif
} __clsan_state;

__CLSAN_HOT uint __clsan_local_rank(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

__CLSAN_HOT uint __clsan_group_size(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

__CLSAN_HOT __clsan_bounds __clsan_object(size_t base, size_t size, uint object) {
    __clsan_bounds bounds = {base, size, object};
    return bounds;
}

// The compiler takes a kernel's pointers to be aligned, and would drop the test of one that is not.
__CLSAN_HOT size_t __clsan_as_it_is(size_t at, const __clsan_state *state) {
    return __CLSAN_CHECKS_ARGUMENTS ? at >> state->zero : at;
}

__CLSAN_HOT bool __clsan_within(size_t offset, size_t size, size_t whole) {
    return offset < (whole >= size ? whole - size + 1 : 0);
}

__CLSAN_HOT bool __clsan_fits(size_t at, size_t size, __clsan_bounds bounds) {
    return __clsan_within(at - bounds.base, size, bounds.size);
}

// The same for an element counted from the object's start. A GPU's registers have 32 bits.
__CLSAN_HOT bool __clsan_has_int_element(int index, size_t size, __clsan_bounds bounds) {
    size_t count = bounds.size / size;
    return (uint)index < (count >> 31 ? 1u << 31 : (uint)count);
}

__CLSAN_HOT bool __clsan_has_uint_element(uint index, size_t size, __clsan_bounds bounds) {
    ulong count = bounds.size / size;
    return (index < (uint)count) | (count >> 32 != 0);
}

// Stands for checks that were just made at the same address.
#define __CLSAN_NOTED 0x40000000u

// Marks a check as failed, and tells whether its details are wanted. They are the first time, in the
// slot that it shares with every 32nd check, unless another holds that: only an error may take a
// slot from a warning.
__CLSAN_HOT bool __clsan_mark(uint check, bool is_error, __clsan_state *state) {
    if (check >= __CLSAN_NOTED) return false;
    uint bit = 1u << (check % 32);
#if __CLSAN_MASK_WORDS == 1
    uint held = state->failed.words[0];
#else
    uint held = is_error ? state->slots_of_errors : state->slots_in_use;
    state->slots_in_use |= bit;
    if (is_error) state->slots_of_errors |= bit;
#endif
    state->failed.words[check / 32] |= bit;
    return !(held & bit);
}

__CLSAN_HOT void __clsan_note_more(uint check, long offset, uint object, ulong more, bool is_error,
                                   __clsan_state *state) {
    if (!__clsan_mark(check, is_error, state)) return;
#if __CLSAN_FEW_CHECKS
    __clsan_detail *detail = state->details + check;
    detail->stride = 0;
#else
    // Volatile keeps this behind the branch, and many details out of the registers.
    volatile __clsan_detail *detail = state->details + check % 32;
    detail->check = check;
#endif
    detail->offset = offset;
    detail->object = object;
#if __CLSAN_TRACKS
    detail->more = more;
#endif
}

__CLSAN_HOT void __clsan_note(uint check, long offset, uint object, bool is_error, __clsan_state *state) {
    __clsan_note_more(check, offset, object, 0, is_error, state);
}

__CLSAN_HOT void __clsan_excuse(bool has_reason, __clsan_state *state) {
#if __CLSAN_TRACKS
    state->is_excused |= has_reason;
#endif
}

__CLSAN_HOT bool __clsan_has_failed(const __clsan_state *state) {
#if __CLSAN_BIRTH_SLOTS
    if (state->births_used | state->births_shared) return true;
#endif
    return __CLSAN_MASK_WORDS == 1 ? state->failed.words[0] : state->slots_in_use;
}

__CLSAN_HOT void __clsan_error(uint check, size_t at, __clsan_bounds bounds, __clsan_state *state) {
    __clsan_note(check, (ptrdiff_t)(at - bounds.base), bounds.object, true, state);
}

__CLSAN_HOT void __clsan_warn(uint check, long offset, uint object, __clsan_state *state) {
    __clsan_note(check, offset, object, false, state);
}

__CLSAN_HOT void __clsan_note_if(bool has_failed, uint check, long detail, __clsan_state *state) {
    if (__CLSAN_UNLIKELY(has_failed)) __clsan_note(check, detail, 0, true, state);
}

// A copy that is given an event may share it with an earlier one, and then one wait does for both.
__CLSAN_HOT void __clsan_start_copy(bool has_new_event, uint check, __clsan_state *state) {
    state->copies += has_new_event | !state->copies;
    state->last_copy = check;
}

__CLSAN_HOT void __clsan_await_copies(uint count, __clsan_state *state) {
    state->copies -= count < state->copies ? count : state->copies;
}

// A work-item that has had another fault may have missed its wait because of that.
__CLSAN_HOT void __clsan_note_copy(uint check, __clsan_state *state) {
    __clsan_note_if(state->copies && state->last_copy == check && !state->spent, check, state->copies, state);
}

__CLSAN_HOT void __clsan_spend(uint amount, __clsan_state *state) {
    state->spent += state->spent < __CLSAN_ROUNDS_AFTER_FAULT ? amount : 0;
}

// An access that will not happen as written.
__CLSAN_HOT void __clsan_contain(uint check, size_t at, __clsan_bounds bounds, __clsan_state *state) {
    __clsan_error(check, at, bounds, state);
    __clsan_spend(__CLSAN_ROUNDS_PER_FAULT, state);
}

__CLSAN_HOT void __clsan_contain_element(uint check, uint index, bool is_signed, size_t at, size_t size,
                                         __clsan_bounds bounds, __clsan_state *state) {
#if __CLSAN_FEW_CHECKS
    if (__clsan_mark(check, true, state)) {
        __clsan_detail *detail = state->details + check;
        detail->object = bounds.object;
        detail->index = index;
        detail->stride = is_signed ? -(int)size : (int)size;
    }
    __clsan_spend(__CLSAN_ROUNDS_PER_FAULT, state);
#else
    __clsan_contain(check, at, bounds, state);
#endif
}

// Whether an atomic that failed its checks can be made all the same. If it is merely misaligned
// that works on x86, and cannot be done byte by byte elsewhere.
__CLSAN_HOT bool __clsan_excuses(size_t at, size_t size, __clsan_bounds bounds, __clsan_state *state) {
#if defined __x86_64__ && !defined __NV_CL_C_VERSION
    if (__clsan_fits(at, size, bounds)) return true;
#endif
    __clsan_spend(__CLSAN_ROUNDS_PER_FAULT, state);
    return false;
}

__CLSAN_HOT bool __clsan_may_repeat(uint check, __clsan_state *state) {
    if (__CLSAN_UNLIKELY(state->spent)) {
        __clsan_spend(1, state);
        if (state->spent >= __CLSAN_ROUNDS_AFTER_FAULT) {
            __clsan_warn(check, 0, 0, state);
            return false;
        }
    }
    return true;
}

// For a loop with a barrier, which the group must leave together. Every 256 rounds it clears a
// flag, lets the exhausted set it, and reads it. The loop's own barriers separate those steps.
// No branch here may differ within the group: PoCL 3.1 crashes if one at a loop's edge does.
__CLSAN_HOT bool __clsan_group_may_repeat(uint check, __clsan_state *state) {
    uint round = state->group_rounds;
    state->spent += state->spent - 1 < __CLSAN_ROUNDS_AFTER_FAULT;
    if (__CLSAN_UNLIKELY(round % 64 == 63)) {
        uint step = round / 64 % 4;
        if (step == 1) *state->group_stops = 0;
        if (step == 2) atomic_or(state->group_stops, state->spent >= __CLSAN_ROUNDS_AFTER_FAULT);
        if (step == 3 && *state->group_stops) {
            __clsan_warn(check, 0, 0, state);
            return false;
        }
    }
    state->group_rounds = round + 1;
    return true;
}

// For a pointer that outlives the call in which the `object` lived.
__CLSAN_HOT __clsan_bounds __clsan_outlive(__clsan_bounds bounds, uint object) {
    bool is_dead = (bounds.object & ~__CLSAN_GUESSED) == object;
    bounds.size = is_dead ? 0 : bounds.size;
    bounds.object |= is_dead ? __CLSAN_FREED : 0;
    return bounds;
}

// Confines a pointer to one vector of its object.
__CLSAN_HOT __clsan_bounds __clsan_only(__clsan_bounds bounds, size_t at, size_t size, uint object) {
    if (!__clsan_fits(at, size, bounds)) return bounds;
    __clsan_bounds only = __clsan_object(at, size, object | (bounds.object & (__CLSAN_READ_ONLY | __CLSAN_WRITE_ONLY)));
#if __CLSAN_TRACKS
    only.tracks = bounds.tracks;
    only.cells = bounds.cells;
    only.marks = bounds.marks;
#endif
#if __CLSAN_CLAIMS
    only.claimant = bounds.claimant;
    only.claims = bounds.claims + ((at - bounds.base) >> (bounds.claimant >> 8 & 7)) * 8;
#endif
    return only;
}

#if __CLSAN_MEMBERS
__CLSAN_HOT bool __clsan_fits_member(size_t at, size_t size, __clsan_bounds bounds) {
    return !bounds.member || __clsan_within(at - bounds.member_base, size, bounds.member_size);
}

// An inner member takes over, unless it already lies outside the outer one.
__CLSAN_HOT __clsan_bounds __clsan_member(__clsan_bounds bounds, size_t at, size_t size, uint member) {
    if (__clsan_fits_member(at, size, bounds)) {
        bounds.member = member;
        bounds.member_base = at;
        bounds.member_size = size;
    }
    return bounds;
}

__CLSAN_HOT __clsan_bounds __clsan_whole(__clsan_bounds bounds) {
    bounds.member = 0;
    return bounds;
}
#endif

// A kernel's argument, from the two words that the host describes it with.
__CLSAN_HOT __clsan_bounds __clsan_argument(size_t at, ulong size, ulong more, uint object) {
    uint flags = (uint)(more >> 32) & __CLSAN_FLAGS;
    size_t before = more & ~((ulong)__CLSAN_FLAGS << 32);
    if (flags & __CLSAN_UNKNOWN) return __clsan_object(0, ~(size_t)0, object);
    return __clsan_object(at - before, size, object | flags);
}
