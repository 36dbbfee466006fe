// Async copies. Every form is a block of planes, lines and elements; all sizes are in bytes.

typedef struct {
    size_t planes, lines, line, element;
} __clsan_block;

// Where one side of a copy starts, and how it is spaced.
typedef struct {
    size_t start, line_pitch, plane_pitch;
} __clsan_side;

// What the driver is asked to copy. PoCL 3.1 puts a barrier in its own copying loop, which only one
// work-item runs, if it finds that the count there can have but one value.
__CLSAN_HOT size_t __clsan_count(bool is_allowed, size_t count, const __clsan_state *state) {
    return is_allowed * count + (__CLSAN_ON_CPU ? __clsan_local_rank() & state->zero : 0);
}

// Saturates far beyond any object, and early enough that a few such terms can be added.
__CLSAN_HOT size_t __clsan_times(size_t first, size_t second) {
    size_t limit = ~(size_t)0 >> 3;
    return mul_hi((__clsan_size)first, (__clsan_size)second) || first * second > limit ? limit : first * second;
}

// The element that stands for the whole block: one that is outside, or else the last.
__CLSAN_HOT size_t __clsan_telling_element(size_t at, __clsan_block block, __clsan_side side, __clsan_bounds bounds) {
    if (!__clsan_fits(at, block.element, bounds)) return at;
    size_t room = bounds.base + bounds.size - at;
    size_t plane = __clsan_times(block.lines - 1, side.line_pitch) + block.line;
    if (plane > room) {
        size_t lines_inside = room >= block.line ? (room - block.line) / side.line_pitch + 1 : 0;
        return at + __clsan_times(lines_inside, side.line_pitch) + block.line - block.element;
    }
    return at + __clsan_times(block.planes - 1, side.plane_pitch) + plane - block.element;
}
