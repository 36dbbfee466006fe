// Finds races with one 64-bit cell for each grain of memory, changed by compare-and-swap.
//
// A cell starts with the launch's tag, and is empty if it has another. The work-item, the stamp and
// the hash or the witness share their bits as the launch needs.

#define __CLSAN_SHARED_BITS (60 - __CLSAN_SUMMARY_BITS - __CLSAN_SITE_BITS)
#define __CLSAN_LEAST_HASH_BITS 12
#define __CLSAN_EPOCH_BITS 20
#define __CLSAN_COUNT_BITS 10
// These go with the kind of an access.
#define __CLSAN_BY_COPY 8u
#define __CLSAN_SCOPED 16u
#define __CLSAN_GOLDEN_RATIO 0x9e3779b1u

__CLSAN_HOT ulong __clsan_verdict_word(__clsan_verdict verdict) {
    return verdict.other.who << 23 | verdict.other.site << 4 | verdict.why;
}

__CLSAN_HOT uint __clsan_hash_step(uint hash, uchar byte, uint at, uint size) {
    hash ^= (uint)byte << at % 4 * 8;
    return at % 4 == 3 && at + 1 < size ? (hash ^ hash >> 15) * 0x85ebca6bu : hash;
}

// Differences that are small, or a small number times a power of two, reach the top bits.
__CLSAN_HOT uint __clsan_hash(const uchar *bytes, uint size) {
    uint hash = 0;
    for (uint at = 0; at < size; at++) hash = __clsan_hash_step(hash, bytes[at], at, size);
    return hash * __CLSAN_GOLDEN_RATIO;
}

// Shares out the bits of a cell. Returns false if they are too few.
__CLSAN_HOT bool __clsan_find_widths(__clsan_widths *widths, uint who) {
    int spare = (int)(__CLSAN_SHARED_BITS - __CLSAN_LEAST_HASH_BITS) - (int)who;
    int counts = __CLSAN_EPOCHS + __CLSAN_LAPS + __CLSAN_HANDOVERS;
    bool fits = spare >= 2 * counts && who <= 40;
    // Whoever goes on regardless must not shift by too much.
    if (!fits) who = 0, spare = 2 * counts;
    uint share = __CLSAN_MIN(spare / __CLSAN_MAX(counts, 1), __CLSAN_COUNT_BITS);
    widths->site = __CLSAN_SITE_BITS, widths->who = who;
    widths->lap = __CLSAN_LAPS * share, widths->tick = __CLSAN_HANDOVERS * share;
    spare -= widths->lap + widths->tick;
    widths->epoch = __CLSAN_EPOCHS * __CLSAN_MIN(spare, __CLSAN_EPOCH_BITS);
    widths->extra = __CLSAN_LEAST_HASH_BITS + spare - widths->epoch;
    return fits;
}

__CLSAN_HOT ulong __clsan_load_cell(__clsan_size place, bool is_local) {
    if (__CLSAN_NEAR_SHADOWS && is_local) return *(__local volatile ulong *)place;
    return *(__global volatile ulong *)place;
}

__CLSAN_HOT ulong __clsan_swap_cell(__clsan_size place, bool is_local, ulong old, ulong fresh) {
#if __CLSAN_NEAR_SHADOWS
    if (is_local) return atom_cmpxchg((__local volatile ulong *)place, old, fresh);
#endif
    return atom_cmpxchg((__global volatile ulong *)place, old, fresh);
}

// Returns false if a cell has too few bits for the launch.
__CLSAN_HOT bool __clsan_describe(__clsan_setting *setting, __clsan_access *now, uint tracks, uint hash, uint manner, uint site,
                                  const __clsan_tracker *tracker) {
    const __clsan_clock *clock = &tracker->clock;
    bool is_local = tracks & __CLSAN_IS_LOCAL, is_image = __CLSAN_TEXELS && (tracks & __CLSAN_IS_IMAGE);
    setting->clock = clock, setting->space = is_image ? __CLSAN_IMAGE : is_local, setting->is_copy = manner & __CLSAN_BY_COPY;
    bool fits = __clsan_find_widths(&setting->widths, clock->local_bits + (is_local ? 0 : tracker->group_bits));
    now->kind = (manner & 7) == __CLSAN_WRITE && tracker->clashes ? __CLSAN_CLASH : manner & 7;
    now->site = site, now->who = clock->who, now->scope = manner & __CLSAN_SCOPED ? tracker->scope : __CLSAN_DEVICE;
    now->hash = now->kind == __CLSAN_WRITE ? hash >> (32 - __CLSAN_MIN(setting->widths.extra, 32)) : 0;
    __clsan_stamp_access(now, setting);
    return fits;
}

// Returns a verdict's word, or zero.
__CLSAN_HOT ulong __clsan_judge_cell(__clsan_size place, uint tracks, uint hash, uint manner, uint site, __clsan_tracker *tracker) {
    const __clsan_clock *clock = &tracker->clock;
    bool is_local = tracks & __CLSAN_IS_LOCAL;
    __clsan_setting setting = {0};
    __clsan_access now = {0}, cell;
    __clsan_verdict verdict;
    if (!tracker->knows_sub_groups) return __CLSAN_UNKNOWN_SUB_GROUPS;
    if (!__clsan_describe(&setting, &now, tracks, hash, manner, site, tracker)) return __CLSAN_OUTGROWN;
    for (ulong old = __clsan_load_cell(place, is_local);;) {
        verdict.why = 0;
        if (old >> 60 != clock->tag) cell = now;
        else {
            __clsan_unpack(&cell, old, clock->who, setting.widths);
            bool is_in_reach = cell.stamp.epoch >= clock->since[setting.space] || __clsan_distance_of(cell.who, now.who, clock) > __CLSAN_GROUP;
            tracker->has_agreed |= now.kind == __CLSAN_WRITE && cell.who != now.who && is_in_reach && __clsan_are_alike(&cell, &now);
            bool may_read_back = now.kind == __CLSAN_READ && cell.kind == __CLSAN_WRITE && cell.spread;
            uint since = cell.spread == __CLSAN_DEVICE ? 0 : clock->since[setting.space];
            setting.has_stored = may_read_back && __clsan_has_agreed(place, since, tracker);
            verdict = __clsan_judge(&cell, &now, &setting);
            if (verdict.why && may_read_back && tracker->forgotten > since) verdict.why = __CLSAN_OUTGROWN;
        }
        if (is_local) __clsan_forget_other_groups(&cell);
        ulong fresh = __clsan_packed(&cell, clock->tag, setting.widths);
        // A plain load may be torn, so the swap confirms a race too.
        ulong seen = fresh == old && !verdict.why ? old : __clsan_swap_cell(place, is_local, old, fresh);
        if (seen == old) break;
        old = seen;
    }
    if (now.kind == __CLSAN_WRITE && cell.who != now.who && !verdict.why) __clsan_note_agreement(place, is_local, tracker);
    return verdict.why ? __clsan_verdict_word(verdict) : 0;
}

// The same, by a shortcut if there is one.
__CLSAN_HOT ulong __clsan_visit_cell(__clsan_size place, uint tracks, uint hash, uint manner, uint site, __clsan_tracker *tracker) {
#if __CLSAN_SHORTCUTS
    const __clsan_clock *clock = &tracker->clock;
    bool is_local = tracks & __CLSAN_IS_LOCAL;
    __clsan_setting setting = {0};
    __clsan_access now = {0};
    bool fits = __clsan_describe(&setting, &now, tracks, hash, manner, site, tracker) && clock->epoch == now.stamp.epoch;
    ulong own = __clsan_packed(&now, clock->tag, setting.widths), old = __clsan_load_cell(place, is_local);
    while (fits) {
        ulong fresh = __clsan_shortcut(old, own, now.kind, site, is_local, clock->since[__CLSAN_LOCAL_SPACE], clock->local_bits, setting.widths);
        if (__CLSAN_UNLIKELY(!fresh)) break;
        if (fresh == old) return 0;
        ulong seen = __clsan_swap_cell(place, is_local, old, fresh);
        if (seen == old) return 0;
        old = seen;
    }
#endif
#if __CLSAN_SHORTCUTS && __CLSAN_IS_INLINED
    // What is judged with ends up in memory, where the shortcuts must not have to look for it.
    __clsan_tracker copy = *tracker;
    ulong verdict = __clsan_judge_cell(place, tracks, hash, manner, site, &copy);
    tracker->agreed = copy.agreed, tracker->forgotten = copy.forgotten, tracker->has_agreed = copy.has_agreed;
    return verdict;
#else
    return __clsan_judge_cell(place, tracks, hash, manner, site, tracker);
#endif
}

// Of the piece of a value that the cell `k` stands for.
__CLSAN_HOT uint __clsan_hash_of_piece(const uchar *value, size_t size, uint tracks, uint k) {
    uint shift = tracks & __CLSAN_SHIFT, hash = 0;
    if (__CLSAN_TEXELS && (tracks & __CLSAN_IS_IMAGE)) return __clsan_hash(value, 16);
    if (!__CLSAN_IS_INLINED || size > 16) return __clsan_hash(value + (k << shift), 1u << shift);
    if (size >> shift == 1) return __clsan_hash(value, size);
    // With constant indices, the value can stay in registers.
    for (uint at = 0; at < size; at++)
        hash = at >> shift == k ? __clsan_hash_step(hash, value[at], at - (k << shift), 1u << shift) : hash;
    return hash * __CLSAN_GOLDEN_RATIO;
}

// `value` is what a write stores, if that is known.
__CLSAN_SHADOW void __clsan_track_cells(__clsan_size first, size_t size, uint tracks, const uchar *value, uint manner,
                                        size_t offset, uint object, uint check, __clsan_state *state) {
    if (!(tracks & __CLSAN_HAS_CELLS) | state->is_excused) return;
    uint kind = manner & 7, count = size >> (tracks & __CLSAN_SHIFT);
    ulong worst = 0;
#if __CLSAN_COPIES
    uint copy = __clsan_flight_across(first, count, kind != __CLSAN_READ && kind != __CLSAN_LOAD, manner & __CLSAN_BY_COPY,
                                      tracks & __CLSAN_IS_LOCAL, &state->tracker->flights);
    if (copy) worst = copy << 4 | __CLSAN_IN_FLIGHT, count = 0;
#endif
#pragma unroll 1
    for (uint k = 0; k < count; k++) {
        uint hash = kind == __CLSAN_WRITE ? __clsan_hash_of_piece(value, size, tracks, k) : 0;
        ulong verdict = __clsan_visit_cell(first + 8 * (__clsan_size)k, tracks, hash, manner, check + 1, state->tracker);
        if (__CLSAN_UNLIKELY(verdict) && (!worst || ((worst & 15) > __CLSAN_LAST_ERROR && (verdict & 15) < (worst & 15)))) worst = verdict;
    }
    if (__CLSAN_UNLIKELY(worst)) {
        if ((worst & 15) > __CLSAN_LAST_ERROR) __clsan_note_more(check + 1, offset, object, worst, false, state);
        else __clsan_note_more(check, offset, object, worst, true, state);
    }
}

// `check` is for a race that is an error, and the next for any other verdict.
__CLSAN_HOT void __clsan_track(size_t at, size_t size, const uchar *value, uint manner, __clsan_bounds bounds,
                               uint check, __clsan_state *state) {
    __clsan_track_cells(__clsan_cell_of(at, bounds), size, bounds.tracks, value, manner, at - bounds.base, bounds.object, check, state);
}
