// How the bounds of an object lead to its shadows. They hold the shadow's address less the object's,
// so that any part of the object finds its own.

#define __CLSAN_SHIFT 7u
#define __CLSAN_HAS_CELLS 8u
#define __CLSAN_IS_LOCAL 16u
#define __CLSAN_HAS_MARKS 32u
#define __CLSAN_IS_PRIVATE 64u
#define __CLSAN_IS_IMAGE 128u
// It is only read, and written up to some point. In place of a mark's address stands the distance from there.
#define __CLSAN_HAS_TAIL 256u

// A GPU pays for any call, but inlining these at many sites takes its compiler minutes. They take no
// struct by value: each call would have its own copy, which PoCL keeps on the stack for every work-item.
#if __OPENCL_C_VERSION__ >= 120 && __CLSAN_MANY_SITES
#define __CLSAN_SHADOW static __attribute__((noinline))
#define __CLSAN_MARKING __CLSAN_SHADOW
// PoCL would inline a function that asks for an id.
#define __CLSAN_FIRST_MARK 0
#define __CLSAN_IS_INLINED 0
#else
#define __CLSAN_MARKING __CLSAN_HOT
#define __CLSAN_FIRST_MARK __CLSAN_FIRST
#define __CLSAN_SHADOW __CLSAN_COLD
#define __CLSAN_IS_INLINED !__CLSAN_ON_CPU
#endif

// With shadows, NVIDIA's driver 580 lets a warp reach a barrier in two parts, and its usual barrier takes
// each part for the whole. This one counts work-items.
#ifdef __NV_CL_C_VERSION
__CLSAN_HOT __attribute__((overloadable)) void __clsan_barrier(cl_mem_fence_flags flags) {
    __asm__ volatile("barrier.sync 0;" ::: "memory");
}
#undef barrier
#define barrier __clsan_barrier
#if __OPENCL_C_VERSION__ >= 200
__CLSAN_HOT __attribute__((overloadable)) void __clsan_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    __asm__ volatile("membar.gl; barrier.sync 0; membar.gl;" ::: "memory");
}
#undef work_group_barrier
#define work_group_barrier __clsan_barrier
#endif
#endif

__CLSAN_HOT ulong __clsan_group_rank(void) {
    return ((ulong)get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
}

// The group's part of a shadow of local memory, or zero if only earlier groups have one.
__CLSAN_HOT __clsan_size __clsan_slice(__global void *shadow, ulong start, ulong size, ulong groups, uint check,
                                       __clsan_state *state) {
    bool fits = __clsan_group_rank() < groups;
    __clsan_note_if(!fits, check, groups, state);
    return fits ? (size_t)shadow + start + __clsan_group_rank() * size : 0;
}

// In local memory, each group clears its own. The cells come first.
__CLSAN_HOT void __clsan_open_near_shadows(__local ulong *shadows, uint cell_bytes, uint mark_bytes, __clsan_state *state) {
    for (uint at = __clsan_local_rank(); 8 * at < cell_bytes + mark_bytes; at += __clsan_group_size())
        shadows[at] = 8 * at < cell_bytes ? 0 : ~0UL;
    barrier(CLK_LOCAL_MEM_FENCE);
    state->local_cells = (size_t)shadows;
    state->local_marks = (size_t)shadows + cell_bytes;
}

// `word` holds the offset of the first cell, above the flags and the grain's logarithm. The compiler can
// drop the code for flags that it sees are not set. Zero is an address like any other in local memory.
__CLSAN_HOT __clsan_bounds __clsan_with_cells(__clsan_bounds bounds, __clsan_size cells, ulong word, uint space) {
    bool has_cells = cells || (__CLSAN_NEAR_SHADOWS && space);
    bounds.tracks |= space | (word & (__CLSAN_SHIFT | __CLSAN_IS_IMAGE)) | (has_cells ? word & __CLSAN_HAS_CELLS : 0);
    bounds.cells = cells + (word >> 8) - (bounds.base >> (word & __CLSAN_SHIFT)) * 8;
    return bounds;
}

__CLSAN_HOT __clsan_size __clsan_cell_of(size_t at, __clsan_bounds bounds) {
    return bounds.cells + (at >> (bounds.tracks & __CLSAN_SHIFT)) * 8;
}

// The table gives each allocation's place among the others.
__CLSAN_HOT __clsan_bounds __clsan_with_allocation_cells(__clsan_bounds bounds, const __clsan_state *state) {
    if (!(bounds.object & __CLSAN_ALLOCATION)) return bounds;
    ulong word = state->allocation_cells, before = state->allocations[3 + 3 * (bounds.object & ~__CLSAN_FLAGS)] >> 32;
    return __clsan_with_cells(bounds, state->cells, word + ((before * __CLSAN_ALLOCATION_UNIT >> (word & __CLSAN_SHIFT)) * 8 << 8), 0);
}

// The marks of an aligned word are aligned too, so they may start up to three late. A buffer's are bits.
__CLSAN_HOT __clsan_bounds __clsan_with_marks(__clsan_bounds bounds, __clsan_size marks, ulong offset, uint space) {
    bool has_marks = marks || space == __CLSAN_IS_PRIVATE || (__CLSAN_NEAR_SHADOWS && space);
    bounds.tracks |= has_marks ? __CLSAN_HAS_MARKS | space : 0;
    bounds.marks = (space ? marks : 8 * (ulong)marks) + offset - (bounds.base & ~(__clsan_size)3);
    return bounds;
}

// With no `marks`, a `word` that is not zero is one more than the number of bytes that are written.
__CLSAN_HOT __clsan_bounds __clsan_with_buffer_marks(__clsan_bounds bounds, __clsan_size marks, ulong word) {
    if (marks || !word) return __clsan_with_marks(bounds, marks, word, 0);
    bounds.tracks |= __CLSAN_HAS_MARKS | __CLSAN_HAS_TAIL;
    bounds.marks = -(bounds.base + (word - 1));
    return bounds;
}
