// The test before the fast version of a loop. Whatever finds a reason against that clears `*ok`.

// PoCL 5 crashes on a loop in two versions between the barriers of another loop.
#define __CLSAN_MAY_SPLIT (!__CLSAN_CUT_AT_BARRIERS)

// All the values from one to the other.
typedef struct {
    int low, high;
} __clsan_span;

__CLSAN_HOT __clsan_span __clsan_span_of(long low, long high, bool *ok) {
    __clsan_span span = {(int)low, (int)high};
    *ok &= (span.low == low) & (span.high == high);
    return span;
}

__CLSAN_HOT __clsan_span __clsan_exactly(long value, bool *ok) {
    return __clsan_span_of(value, value, ok);
}

__CLSAN_HOT __clsan_span __clsan_inside(__clsan_span span, int least, int greatest, bool *ok) {
    *ok &= (span.low >= least) & (span.high <= greatest);
    return span;
}

#define __CLSAN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define __CLSAN_MAX(a, b) ((a) > (b) ? (a) : (b))

__CLSAN_HOT __clsan_span __clsan_sum(__clsan_span a, __clsan_span b, bool *ok) {
    return __clsan_span_of((long)a.low + b.low, (long)a.high + b.high, ok);
}

__CLSAN_HOT __clsan_span __clsan_difference(__clsan_span a, __clsan_span b, bool *ok) {
    return __clsan_span_of((long)a.low - b.high, (long)a.high - b.low, ok);
}

__CLSAN_HOT __clsan_span __clsan_scaled(__clsan_span span, int factor, bool *ok) {
    return __clsan_span_of((long)factor * (factor < 0 ? span.high : span.low),
                           (long)factor * (factor < 0 ? span.low : span.high), ok);
}

__CLSAN_HOT __clsan_span __clsan_product(__clsan_span a, __clsan_span b, bool *ok) {
    __clsan_span first = __clsan_scaled(a, b.low, ok), second = __clsan_scaled(a, b.high, ok);
    return __clsan_span_of(__CLSAN_MIN(first.low, second.low), __CLSAN_MAX(first.high, second.high), ok);
}

__CLSAN_HOT __clsan_span __clsan_quotient(__clsan_span a, __clsan_span b, bool *ok) {
    *ok &= (a.low >= 0) & (b.low > 0);
    return __clsan_span_of((uint)a.low / __CLSAN_MAX(b.high, 1), (uint)a.high / __CLSAN_MAX(b.low, 1), ok);
}

__CLSAN_HOT __clsan_span __clsan_least(__clsan_span a, __clsan_span b, bool *ok) {
    return __clsan_span_of(__CLSAN_MIN(a.low, b.low), __CLSAN_MIN(a.high, b.high), ok);
}

__CLSAN_HOT __clsan_span __clsan_greatest(__clsan_span a, __clsan_span b, bool *ok) {
    return __clsan_span_of(__CLSAN_MAX(a.low, b.low), __CLSAN_MAX(a.high, b.high), ok);
}

__CLSAN_HOT __clsan_span __clsan_between(__clsan_span a, __clsan_span b, bool *ok) {
    *ok &= a.low <= b.high;
    return __clsan_span_of(a.low, b.high, ok);
}

// A loop without rounds gets the span of its first value. `grain` divides the distance of every
// value from the first.
__CLSAN_HOT __clsan_span __clsan_counter(__clsan_span first, __clsan_span last, __clsan_span step, uint grain,
                                         bool *ok) {
    int high = __CLSAN_MAX(first.low, last.high);
    if (first.low == first.high) high = (int)((uint)high - ((uint)high - (uint)first.low) % grain);
    *ok &= (step.low > 0) & ((long)high + step.high <= 0x7fffffff);
    return __clsan_span_of(first.low, high, ok);
}

// How many bytes of `whole` follow an access of `size` at any offset from `low` to `high`.
__CLSAN_HOT ulong __clsan_slack(ulong low, ulong high, ulong size, ulong whole, bool *ok) {
    *ok &= (low <= high) & (size <= whole) & (high <= whole - size);
    return whole - size - high;
}

// The same from where a pointer is. The object must have none of the `forbidden` flags.
__CLSAN_HOT ulong __clsan_slack_from(size_t at, long low, long high, ulong size, ulong alignment, uint forbidden,
                                     __clsan_bounds bounds, bool *ok) {
    *ok &= ((at + low) % alignment == 0) & !(bounds.object & forbidden);
    ulong start = (ptrdiff_t)(at - bounds.base);
    ulong slack = __clsan_slack(start + low, start + high, size, bounds.size, ok);
#if __CLSAN_MEMBERS
    if (bounds.member) {
        start = (ptrdiff_t)(at - bounds.member_base);
        ulong in_member = __clsan_slack(start + low, start + high, size, bounds.member_size, ok);
        slack = __CLSAN_MIN(slack, in_member);
    }
#endif
    return slack;
}

// An index that is expected to be from zero to `last`.
typedef struct {
    uint last, greatest;
} __clsan_guess;

__CLSAN_HOT void __clsan_confine(__clsan_guess *guess, ulong slack, ulong stride) {
    if (slack / stride < guess->last) guess->last = (uint)(slack / stride);
}

// No branch and no report here, so that the driver unrolls the loop and overlaps its loads.
__CLSAN_HOT uint __clsan_clamped(uint index, __clsan_guess *guess) {
    guess->greatest = __CLSAN_MAX(guess->greatest, index);
    return __CLSAN_MIN(index, guess->last);
}

__CLSAN_HOT uint __clsan_clamped_long(ulong index, __clsan_guess *guess) {
    return __clsan_clamped(index >> 32 ? ~0u : (uint)index, guess);
}

__CLSAN_HOT bool __clsan_was_right(__clsan_guess guess) {
    return guess.greatest <= guess.last;
}
