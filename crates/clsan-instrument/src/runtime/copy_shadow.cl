// What an async copy does to the shadows. The group shares the lines, after a barrier that has let
// every earlier access leave its trace.
__CLSAN_COLD void $name(uint rank, uint items, size_t to_at, size_t from_at, __clsan_block block,
                          __clsan_side to_side, __clsan_side from_side, __clsan_bounds to_bounds,
                          __clsan_bounds from_bounds, uint to_check, uint from_check, __clsan_state *state) {
    for (size_t n = rank; n < block.planes * block.lines; n += items) {
        size_t plane = n / block.lines, line = n % block.lines;
        size_t to = to_at + plane * to_side.plane_pitch + line * to_side.line_pitch;
        size_t from = from_at + plane * from_side.plane_pitch + line * from_side.line_pitch;
$each_line    }
$flight}
