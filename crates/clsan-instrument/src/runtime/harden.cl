// What a hardened twin adds to the core.

// clsan laid the homes out by its own idea of each type. A driver with another does not compile these.
#define __CLSAN_ONLY_IF(condition) (0 * sizeof(char[(condition) ? 1 : -1]))
typedef char __clsan_pointers_are_as_assumed[1 + __CLSAN_ONLY_IF(sizeof(size_t) == sizeof(__clsan_size))];

#if __CLSAN_ON_CPU || defined __NV_CL_C_VERSION
#define __CLSAN_BYTES(object) ((__private uchar *)(size_t)&(object))
#else
// Mesa 22 takes the bytes of a struct that starts with a `char` for that member alone. This adds zero.
#define __CLSAN_BYTES(object) ((__private uchar *)((size_t)&(object) + (get_work_dim() >> 8)))
#endif
#define __CLSAN_MOVE(home, object) \
    __clsan_move(__CLSAN_BYTES(home), __CLSAN_BYTES(object), sizeof(object) + __CLSAN_ONLY_IF(sizeof(object) <= sizeof(home)))

__CLSAN_HOT void __clsan_clear(__private uchar *bytes, size_t size) {
    for (size_t k = __CLSAN_FIRST; k < size; k++) bytes[k] = 0;
}

__CLSAN_HOT void __clsan_move(__private uchar *to, __private const uchar *from, size_t size) {
    for (size_t k = __CLSAN_FIRST; k < size; k++) to[k] = from[k];
}

// The group shares the work. Volatile, since nothing need read these bytes as far as the optimiser knows.
__CLSAN_HOT void __clsan_clear_local(__local volatile void *start, size_t size, const __clsan_state *state) {
    // PoCL 3.1 miscompiles these loops if it finds that their ends are the same in the whole group.
    size += __clsan_local_rank() & state->zero;
    size_t words = (size_t)start % 4 ? 0 : size / 4, step = __clsan_group_size();
    for (size_t k = __clsan_local_rank(); k < words; k += step) ((__local volatile uint *)start)[k] = 0;
    for (size_t k = 4 * words + __clsan_local_rank(); k < size; k += step) ((__local volatile uchar *)start)[k] = 0;
}

__CLSAN_HOT void __clsan_await_clearing(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
}

// After this no byte is inside the object, if it has one of the `forbidden` flags.
__CLSAN_HOT __clsan_bounds __clsan_unless(uint forbidden, __clsan_bounds bounds) {
    if (bounds.object & forbidden) bounds.size = 0;
    return bounds;
}
