// Makes a faulty copy by hand. It stops where the destination ends.
__CLSAN_COLD void $name_bytewise($to_qualifier volatile uchar *to, $from_qualifier const volatile uchar *from,
                                 __clsan_block block, __clsan_side to_side, __clsan_side from_side,
                                 size_t to_offset, size_t to_whole, size_t from_offset, size_t from_whole) {
    size_t budget = 2 * to_whole + 4096;
    for (size_t plane = 0; plane < block.planes && budget; plane++) {
        for (size_t line = 0; line < block.lines && budget; line++) {
            size_t to_line = plane * to_side.plane_pitch + line * to_side.line_pitch;
            size_t from_line = plane * from_side.plane_pitch + line * from_side.line_pitch;
            for (size_t k = 0; k < block.line && budget; k++, budget--) {
                size_t element = k - k % block.element;
                if (!__clsan_within(to_offset + to_line + element, block.element, to_whole)) continue;
                bool is_inside = __clsan_within(from_offset + from_line + element, block.element, from_whole);
                to[to_line + k] = is_inside ? from[from_line + k] : 0;
            }
        }
    }
}

// Whether the driver may make the copy. The answer is the same for the whole group, and one
// work-item reports for all. PoCL 3.1 miscompiles this inline once it has shadows to see to, and
// inlines whatever asks for an id.
#if __CLSAN_TRACKS
__CLSAN_COLD
#else
__CLSAN_HOT
#endif
bool $name($to_qualifier void *destination, $from_qualifier const void *source, __clsan_block block,
           __clsan_side to_side, __clsan_side from_side, __clsan_bounds to_bounds, __clsan_bounds from_bounds,
           uint to_check, uint from_check, uint rank, uint items, __clsan_state *state) {
    if (!block.planes || !block.lines || !block.line) return true;
    $to_qualifier uchar *to = ($to_qualifier uchar *)destination + to_side.start;
    $from_qualifier const uchar *from = ($from_qualifier const uchar *)source + from_side.start;
    size_t to_at = __clsan_at_$to_space(to), from_at = __clsan_at_$from_space(from);
    to_bounds = $to_settle(to_at, block.element, to_bounds, state);
    from_bounds = $from_settle(from_at, block.element, from_bounds, state);
$to_closing$from_closing    size_t to_telling = __clsan_telling_element(to_at, block, to_side, to_bounds);
    size_t from_telling = __clsan_telling_element(from_at, block, from_side, from_bounds);
    bool is_fine = __clsan_fits(to_telling, block.element, to_bounds) &&
                   __clsan_fits(from_telling, block.element, from_bounds) &&
                   __clsan_as_it_is(to_at, state) % $to_alignment == 0 &&
                   __clsan_as_it_is(from_at, state) % $from_alignment == 0;
    if (rank == 0) {
        $to_admit(to_telling, block.element, to_bounds, to_check, state);
        $from_admit(from_telling, block.element, from_bounds, from_check, state);
        if (__CLSAN_UNLIKELY(!is_fine))
            $name_bytewise(to, from, block, to_side, from_side, to_at - to_bounds.base, to_bounds.size,
                           from_at - from_bounds.base, from_bounds.size);
    }
$shadows    return is_fine;
}
