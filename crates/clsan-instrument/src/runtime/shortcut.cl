// What the commonest accesses make of a cell, worked out on its packed word. This is plain C, and a
// test holds it against `cell.cl`.

#define __CLSAN_FIELD(bits, at) (__CLSAN_ONES(bits) << (at))

// `own` is the access as a cell of its own. Gives the cell's next word, or zero if the access must be judged.
// It knows nothing of sub-groups, releases, copies, narrow atomics or idioms.
__CLSAN_HOT ulong __clsan_shortcut(ulong old, ulong own, uint kind, uint site, bool is_local, uint since, uint local_bits,
                                   __clsan_widths widths) {
    uint summary_at = __CLSAN_SUMMARY_AT(widths), who_at = widths.extra + widths.epoch;
    uint spread_at = summary_at + __CLSAN_ATOMIC_CELLS + 3, kind_at = spread_at + 2 + __CLSAN_SCOPE_BITS;
    ulong extras = __CLSAN_ONES(widths.extra), epochs = __CLSAN_FIELD(widths.epoch, widths.extra);
    ulong spreads = __CLSAN_FIELD(2, spread_at), kinds = __CLSAN_FIELD(__CLSAN_KIND_BITS, kind_at);
    ulong differences = old ^ own, widest = is_local ? __CLSAN_GROUP : __CLSAN_DEVICE;
    bool agrees_with_its_like = kind == __CLSAN_READ || kind == __CLSAN_ATOMIC;

    // One more of many.
    if (agrees_with_its_like && (differences & (~0UL << summary_at | epochs)) == widest << spread_at) return old;
    // The first in the launch, or the first since a barrier.
    if (differences >> (summary_at + __CLSAN_SUMMARY_BITS)) return own;
    if (differences & epochs) return is_local && (old & epochs) >> widths.extra < since ? own : 0;
    if (differences & __CLSAN_FIELD(__CLSAN_SUMMARY_BITS, summary_at) & ~spreads & ~kinds) return 0;

    ulong others = differences >> who_at & __CLSAN_ONES(widths.who);
    ulong distance = !others ? __CLSAN_SELF : others >> local_bits ? __CLSAN_DEVICE : __CLSAN_GROUP;
    uint spread = (old & spreads) >> spread_at, held = (old & kinds) >> kind_at;
    if (held == kind && agrees_with_its_like) {
        if (distance <= spread) return old;
        return (old & ~spreads & ~extras) | distance << spread_at | __clsan_packed_witness(others << 1 | 1, site, widths);
    }

    // The rest are a work-item's second access to a cell that is its own.
    if (distance || spread || held > __CLSAN_CLASH || kind > __CLSAN_CLASH) return 0;
    if (kind == __CLSAN_READ || (kind == __CLSAN_WRITE && held == kind && !(differences & extras))) return old;
    ulong clash = (ulong)__CLSAN_CLASH << kind_at;
    if (held != __CLSAN_READ) return (old & ~kinds & ~(held == __CLSAN_WRITE ? extras : 0)) | clash;
    uint read = old >> (summary_at - widths.site) & __CLSAN_ONES(widths.site);
    return (own & ~kinds & ~extras) | clash | __clsan_packed_witness(1, read, widths);
}
