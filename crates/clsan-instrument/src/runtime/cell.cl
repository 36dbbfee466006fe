// What one shadow cell remembers, and what an access makes of it. This is plain C; see `clock.cl`.
//
// Until there is a race, the accesses that nothing orders are one work-item's or all agree. So one
// of them can stand for all, with a summary of the rest.

// Each kind agrees with its like, and writes only if they store the same value.
#define __CLSAN_READ 0u
#define __CLSAN_WRITE 1u
// A write that agrees with nothing: an update, or a work-item's second value.
#define __CLSAN_CLASH 2u
// An atomic that only reads. It agrees with plain reads and with atomics, and gives way to them.
#define __CLSAN_LOAD 3u
#define __CLSAN_ATOMIC 4u
// One work-item made the atomic that the cell names, and the read that its witness names.
#define __CLSAN_ATOMIC_AND_READ 5u

// Why nothing orders two accesses. `interface/partner.rs` has the same list.
#define __CLSAN_OTHER_GROUP 1u
#define __CLSAN_NO_BARRIER 2u
#define __CLSAN_WRONG_FENCE 3u
#define __CLSAN_IN_FLIGHT 4u
#define __CLSAN_OTHER_SUB_GROUP 5u
#define __CLSAN_NARROW_ATOMIC 6u
#define __CLSAN_NOT_RELEASED 7u
#define __CLSAN_NOT_ACQUIRED 8u
#define __CLSAN_NARROW_FENCE 9u
#define __CLSAN_LAST_ERROR __CLSAN_NARROW_FENCE
// Races that work on real devices.
#define __CLSAN_MISSING_FLAG 10u
#define __CLSAN_PEEK 11u
// Why clsan cannot tell.
#define __CLSAN_OUTGROWN 12u
#define __CLSAN_TOO_MANY_COPIES 13u
#define __CLSAN_UNKNOWN_SUB_GROUPS 14u

// `who` is known only if it is odd, and then stands above that bit. A site is one more than the
// number of its check, and zero if it is not known.
typedef struct {
    uint site;
    ulong who;
} __clsan_party;

typedef struct {
    uint why;
    __clsan_party other;
} __clsan_verdict;

typedef struct {
    uint kind, site, hash;
    // Of an atomic. Otherwise it is the device.
    uint scope;
    ulong who;
    __clsan_stamp stamp;
    // How far away the farthest work-item is that agreed, with nothing between.
    uint spread;
    // Unless it is zero, an earlier access of another kind is not ordered for those this far away or more.
    uint past;
    // A barrier without the flag for this memory has passed. If `past` is within the group, it lies
    // before that barrier. Otherwise other work-items agreed before it.
    bool is_stale;
    // Another work-item has made an atomic load.
    bool is_polled;
    // The access that `past` stands for, or else `spread`, or else the read before a clash. A write has no room for it.
    __clsan_party witness;
} __clsan_access;

// The bits of a cell's fields.
typedef struct {
    uint site, who, epoch, lap, tick, extra;
} __clsan_widths;

// All but the cell that an access is judged by.
typedef struct {
    const __clsan_clock *clock;
    __clsan_widths widths;
    uint space;
    // A copy is made by no work-item in particular.
    bool is_copy;
    // The work-item is one of several that stored the cell's value.
    bool has_stored;
} __clsan_setting;

#define __CLSAN_KIND_BITS (__CLSAN_ATOMIC_CELLS ? 3 : 2)
#define __CLSAN_SCOPE_BITS (__CLSAN_NARROW_ATOMICS ? 2 : 0)
#define __CLSAN_SUMMARY_BITS (__CLSAN_KIND_BITS + __CLSAN_SCOPE_BITS + 5 + __CLSAN_ATOMIC_CELLS)
#define __CLSAN_ONES(bits) (((ulong)1 << (bits)) - 1)

__CLSAN_HOT __clsan_party __clsan_party_of(const __clsan_access *access) {
    __clsan_party party = {access->site, access->who << 1 | 1};
    return party;
}

// Keeps as much of the witness as there is room for. Its id is relative, and so mostly short.
__CLSAN_HOT ulong __clsan_packed_witness(ulong who, uint site, __clsan_widths widths) {
    if (widths.site > widths.extra) return 0;
    return (who >> (widths.extra - widths.site) ? 0 : who << widths.site) | site;
}

__CLSAN_HOT ulong __clsan_packed(const __clsan_access *cell, uint tag, __clsan_widths widths) {
    ulong extra = __clsan_packed_witness(cell->witness.who ? cell->witness.who ^ cell->who << 1 : 0, cell->witness.site, widths);
    ulong word = (ulong)tag << __CLSAN_KIND_BITS | cell->kind;
    word = word << __CLSAN_SCOPE_BITS | (__CLSAN_DEVICE - cell->scope);
    word = ((word << 2 | cell->spread) << 2 | cell->past) << 1 | cell->is_stale;
    word = word << __CLSAN_ATOMIC_CELLS | cell->is_polled;
    word = (word << widths.site | cell->site) << widths.who | (cell->who & __CLSAN_ONES(widths.who));
    word = (word << widths.epoch | cell->stamp.epoch) << widths.lap | cell->stamp.lap;
    word = word << widths.tick | cell->stamp.tick;
    return word << widths.extra | (cell->kind == __CLSAN_WRITE ? cell->hash : extra);
}

__CLSAN_HOT ulong __clsan_take_bits(ulong *word, uint bits) {
    ulong field = *word & __CLSAN_ONES(bits);
    *word >>= bits;
    return field;
}

// A cell of local memory leaves out the group, which is that of `own`.
__CLSAN_HOT void __clsan_unpack(__clsan_access *cell, ulong word, ulong own, __clsan_widths widths) {
    ulong extra = __clsan_take_bits(&word, widths.extra);
    cell->stamp.tick = __clsan_take_bits(&word, widths.tick);
    cell->stamp.lap = __clsan_take_bits(&word, widths.lap);
    cell->stamp.epoch = __clsan_take_bits(&word, widths.epoch);
    cell->who = __clsan_take_bits(&word, widths.who) | (own & ~__CLSAN_ONES(widths.who));
    cell->site = __clsan_take_bits(&word, widths.site);
    cell->is_polled = __clsan_take_bits(&word, __CLSAN_ATOMIC_CELLS);
    cell->is_stale = __clsan_take_bits(&word, 1);
    cell->past = __clsan_take_bits(&word, 2);
    cell->spread = __clsan_take_bits(&word, 2);
    cell->scope = __CLSAN_DEVICE - __clsan_take_bits(&word, __CLSAN_SCOPE_BITS);
    cell->kind = __clsan_take_bits(&word, __CLSAN_KIND_BITS);
    cell->hash = cell->kind == __CLSAN_WRITE ? extra : 0;
    if (cell->kind == __CLSAN_WRITE) extra = 0;
    cell->witness.site = __clsan_take_bits(&extra, widths.site);
    cell->witness.who = extra & 1 ? extra ^ cell->who << 1 : 0;
}

__CLSAN_HOT void __clsan_stamp_access(__clsan_access *now, const __clsan_setting *setting) {
    const __clsan_clock *clock = setting->clock;
    now->stamp.epoch = setting->is_copy ? 0 : __CLSAN_MIN(clock->epoch, __CLSAN_ONES(setting->widths.epoch));
#if __CLSAN_LAPS
    now->stamp.lap = clock->laps[setting->space] & __CLSAN_ONES(setting->widths.lap);
#endif
#if __CLSAN_HANDOVERS
    // Whoever has seen the value of a releasing atomic comes after that atomic too.
    now->stamp.tick = (clock->tick - (now->kind >= __CLSAN_LOAD && clock->tick)) & __CLSAN_ONES(setting->widths.tick);
#endif
}

__CLSAN_HOT bool __clsan_is_store(uint kind) {
    return kind == __CLSAN_WRITE || kind == __CLSAN_CLASH;
}

// Whether two accesses agree, their scopes aside.
__CLSAN_HOT bool __clsan_are_alike(const __clsan_access *cell, const __clsan_access *now) {
    if (cell->kind == __CLSAN_LOAD || now->kind == __CLSAN_LOAD) return !__clsan_is_store(cell->kind) && !__clsan_is_store(now->kind);
    return cell->kind == now->kind && now->kind != __CLSAN_CLASH && cell->hash == now->hash;
}

// Puts an access in place of those in the cell, which are ordered before it for all that are nearer than `level`.
__CLSAN_HOT void __clsan_succeed(__clsan_access *cell, const __clsan_access *now, uint level) {
    uint past = cell->past ? __CLSAN_MAX(cell->past, level) : 0;
    __clsan_party witness = cell->witness;
    // What was handed over may be any work-item's, and that one may come back.
    if (__CLSAN_HANDOVERS && cell->past == __CLSAN_SUB_GROUP && !cell->is_stale && !witness.who) past = 0;
    // Reads and atomics may be all that is in the past, and a load agrees with both.
    if (now->kind == __CLSAN_LOAD && cell->kind != __CLSAN_LOAD) past = 0;
    bool is_narrow = cell->scope < __CLSAN_DEVICE && cell->kind == __CLSAN_ATOMIC;
    uint own = !__clsan_are_alike(cell, now) ? level : is_narrow ? __CLSAN_DEVICE : 0;
    if (own && (!past || own <= past)) {
        past = own;
        if (cell->kind != __CLSAN_ATOMIC_AND_READ || now->kind != __CLSAN_ATOMIC) witness = __clsan_party_of(cell);
    }
    *cell = *now;
    cell->past = past;
    if (past) cell->witness = witness;
}

// Whether releases and acquires order an earlier access before the work-item's next. Gives zero if
// they do, and otherwise `why` or a better reason. `stamp` is NULL if the cell has not kept it.
__CLSAN_HOT uint __clsan_unless_handed_over(uint why, __clsan_party other, const __clsan_stamp *stamp, uint distance,
                                            const __clsan_setting *setting) {
#if __CLSAN_HANDOVERS
    const __clsan_clock *clock = setting->clock;
    if (!clock->ledger) return __CLSAN_OUTGROWN;
    ulong who = other.who >> 1;
    __clsan_stamp earliest = {0, 0, 0};
    if (stamp) earliest = *stamp;
    uint latest = stamp ? __clsan_latest_tick(who, stamp->tick, setting->widths.tick, clock) : 0;
    // By the rules; then with any barrier; and then also with the earliest tick that the stamp may mean.
    for (uint trial = 0; trial < 3; trial++) {
        uint acquired = __clsan_acquired_scope(setting->space, trial, clock), released = acquired;
        if (other.who) released = __clsan_released_scope(who, earliest.epoch, earliest.lap, trial < 2 ? latest : earliest.tick, setting->space, trial, clock);
        if (acquired >= distance && released >= distance) return !trial ? 0 : trial == 1 && latest == earliest.tick ? __CLSAN_MISSING_FLAG : __CLSAN_OUTGROWN;
        if (acquired && released) why = __CLSAN_NARROW_FENCE;
        else if (acquired >= distance) why = __CLSAN_NOT_RELEASED;
        else if (released >= distance) why = __CLSAN_NOT_ACQUIRED;
    }
#endif
    return why;
}

// The same for the access that `past` stands for.
__CLSAN_HOT uint __clsan_unless_past(uint why, const __clsan_access *cell, uint distance, const __clsan_setting *setting) {
#if __CLSAN_HANDOVERS
    const __clsan_clock *clock = setting->clock;
    if (!cell->witness.who && cell->past == __CLSAN_SUB_GROUP && !cell->is_stale) return 0;
    if (cell->witness.who) {
        // If it is nearer than the others, a barrier that left the cell alone may have ordered it.
        uint reach = __CLSAN_MAX(distance, cell->spread);
        distance = __clsan_distance_of(cell->witness.who >> 1, clock->who, clock);
        bool is_nearer = distance < reach && reach == __CLSAN_DEVICE;
        if (!distance || (is_nearer && clock->since[setting->space] > 1)) return 0;
        if (is_nearer && clock->met > 1) return __clsan_unless_handed_over(why, cell->witness, 0, distance, setting) ? __CLSAN_MISSING_FLAG : 0;
#if __CLSAN_LAPS
        if (distance < reach && distance == __CLSAN_SUB_GROUP && clock->laps[setting->space]) return 0;
#endif
    }
#endif
    return __clsan_unless_handed_over(why, cell->witness, 0, distance, setting);
}

__CLSAN_HOT uint __clsan_reason(const __clsan_access *cell, const __clsan_access *now, uint reach, const __clsan_setting *setting) {
    if (reach == __CLSAN_DEVICE) return __CLSAN_OTHER_GROUP;
    if (cell->stamp.epoch < setting->clock->epoch) return __CLSAN_WRONG_FENCE;
    return cell->stamp.lap != now->stamp.lap && !setting->is_copy ? __CLSAN_OTHER_SUB_GROUP : __CLSAN_NO_BARRIER;
}

// A race that `is_weak` is across a barrier that lacks its flag. A count that has outgrown its bits may
// hide the barrier that orders two accesses, or that there was none.
__CLSAN_HOT uint __clsan_qualified(uint why, bool is_weak, uint reach, const __clsan_setting *setting) {
    if (!why || why == __CLSAN_OUTGROWN) return why;
#if __CLSAN_LAPS
    if (reach <= __CLSAN_SUB_GROUP && setting->clock->laps[setting->space] >> setting->widths.lap) return __CLSAN_OUTGROWN;
#endif
    if (!is_weak) return why;
    return setting->clock->epoch > __CLSAN_ONES(setting->widths.epoch) ? __CLSAN_OUTGROWN : __CLSAN_MISSING_FLAG;
}

// A second access by the only work-item that has touched the cell since it was last ordered.
__CLSAN_HOT void __clsan_add_own(__clsan_access *cell, const __clsan_access *now) {
    // Whatever else could race with reading one's own store races with that store already.
    if (__CLSAN_IS_PEEK(now->site) || (__clsan_is_store(cell->kind) && !__clsan_is_store(now->kind) && now->kind != __CLSAN_ATOMIC)) return;
    if (__CLSAN_IS_PEEK(cell->site)) {
        __clsan_party none = {0, 0};
        cell->kind = now->kind, cell->site = now->site, cell->hash = now->hash, cell->scope = now->scope;
        cell->past = 0, cell->is_stale = false, cell->witness = none;
    } else if (__clsan_is_store(cell->kind) || __clsan_is_store(now->kind)) {
        // The first of two values is the one that a like write of another's differs from.
        if (cell->kind == __CLSAN_READ && !cell->past) cell->witness = __clsan_party_of(cell);
        if (!__clsan_is_store(cell->kind)) cell->site = now->site;
        cell->stamp = now->stamp;
        cell->kind = __CLSAN_CLASH, cell->scope = __CLSAN_DEVICE;
    } else if (cell->kind != __CLSAN_ATOMIC_AND_READ) {
        __clsan_party read = {now->kind == __CLSAN_READ ? now->site : cell->site, now->who << 1 | 1};
        cell->witness = read;
        if (now->kind == __CLSAN_ATOMIC) cell->site = now->site;
        cell->kind = __CLSAN_ATOMIC_AND_READ, cell->scope = __CLSAN_DEVICE;
    }
}

// One more access that agrees with those in the cell. The one that more can race with stands for all.
__CLSAN_HOT void __clsan_add_alike(__clsan_access *cell, const __clsan_access *now, uint distance) {
    uint reach = __CLSAN_MAX(distance, cell->spread);
    if (cell->kind != now->kind && now->kind == __CLSAN_LOAD) {
        cell->is_polled |= distance != __CLSAN_SELF;
    } else if (cell->kind != now->kind || (now->scope < cell->scope && now->kind == __CLSAN_ATOMIC) || (__CLSAN_IS_PEEK(cell->site) && !__CLSAN_IS_PEEK(now->site))) {
        __clsan_access old = *cell;
        *cell = *now;
        if (reach < old.past) cell->past = old.past;
        if (old.kind == now->kind) cell->spread = reach;
        cell->is_polled = old.is_polled || (old.kind != now->kind && reach);
        cell->is_stale = old.is_stale && cell->past == old.past && (old.kind == now->kind || old.past % 3);
        cell->witness = cell->past || (!old.past && distance < old.spread) ? old.witness : __clsan_party_of(&old);
    } else if (distance == __CLSAN_SELF) {
        cell->stamp.tick = now->stamp.tick;
    } else {
        bool is_better = distance > cell->spread || (distance == reach && __CLSAN_IS_PEEK(cell->witness.site));
        if (is_better && !cell->past) cell->witness = __clsan_party_of(now);
        cell->spread = reach;
        // Loads need not be in each other's scopes, and only that of a single one is kept.
        if (now->kind == __CLSAN_LOAD) cell->scope = __CLSAN_DEVICE;
    }
}

// The access that one which does not agree races with, and why. The reason is zero if it was handed over.
__CLSAN_HOT __clsan_verdict __clsan_blame(const __clsan_access *cell, const __clsan_access *now, uint distance, uint why,
                                          const __clsan_setting *setting) {
    __clsan_verdict verdict = {why, {0, 0}};
    bool is_itself = distance >= cell->spread;
    if (is_itself) verdict.other = __clsan_party_of(cell);
    else if (!cell->past) verdict.other = cell->witness;
    verdict.why = __clsan_unless_handed_over(why, verdict.other, is_itself ? &cell->stamp : 0, __CLSAN_MAX(distance, cell->spread), setting);
    if (cell->kind == __CLSAN_ATOMIC_AND_READ && now->kind == __CLSAN_ATOMIC) verdict.other = cell->witness;
    // The work-item's store may have had the same value, but it read first.
    bool has_read = cell->kind == __CLSAN_CLASH && !cell->past && cell->witness.site && cell->witness.who == (cell->who << 1 | 1);
    if (has_read && now->kind == __CLSAN_WRITE && !__CLSAN_IS_PEEK(cell->witness.site)) verdict.other = cell->witness;
    return verdict;
}

// No other group sees local memory, and the witness has better uses.
__CLSAN_HOT void __clsan_forget_other_groups(__clsan_access *cell) {
    if (cell->past == __CLSAN_DEVICE && cell->kind != __CLSAN_ATOMIC_AND_READ) cell->past = cell->witness.site = cell->witness.who = 0;
}

// Takes an access into a cell that is not empty, unless it races.
__CLSAN_HOT __clsan_verdict __clsan_judge(__clsan_access *cell, const __clsan_access *now, const __clsan_setting *setting) {
    const __clsan_clock *clock = setting->clock;
    __clsan_verdict verdict = {0, {0, 0}};
    uint distance = __clsan_distance_of(cell->who, now->who, clock);
    if (setting->is_copy) distance = __CLSAN_MAX(distance, __CLSAN_GROUP);
    uint reach = __CLSAN_MAX(distance, cell->spread);
    // Epochs past the last are all kept as that one, so it may be the present one.
    bool is_outgrown = reach && cell->stamp.epoch == __CLSAN_ONES(setting->widths.epoch) && cell->stamp.epoch < clock->epoch;

    if (reach <= __CLSAN_GROUP && cell->stamp.epoch < clock->since[setting->space]) {
        __clsan_succeed(cell, now, __CLSAN_DEVICE);
        verdict.why = is_outgrown ? __CLSAN_OUTGROWN : 0;
        return verdict;
    }
    bool has_met = reach <= __CLSAN_GROUP && cell->stamp.epoch < clock->met, is_past_stale = cell->is_stale && cell->past % 3;
    if (reach <= __CLSAN_SUB_GROUP && cell->stamp.lap != now->stamp.lap) {
        bool stays_stale = has_met || (is_past_stale && __clsan_are_alike(cell, now));
        __clsan_succeed(cell, now, __CLSAN_GROUP);
        cell->is_stale = stays_stale && cell->past == __CLSAN_GROUP;
        return verdict;
    }

    bool is_alike = __clsan_are_alike(cell, now);
    bool is_read_back = cell->kind == __CLSAN_WRITE && now->kind == __CLSAN_READ && !setting->is_copy && (!distance || setting->has_stored);
    if (is_read_back && reach) {
        if (has_met) __clsan_succeed(cell, now, __CLSAN_DEVICE), cell->is_stale = true;
        return verdict;
    }
    bool are_atomic = cell->kind >= __CLSAN_LOAD && now->kind >= __CLSAN_LOAD && (cell->kind != __CLSAN_LOAD || now->kind != __CLSAN_LOAD);
    uint why = __clsan_reason(cell, now, reach, setting);
    // Of those in the cell, only the nearer ones need be in the scope of the one that stands for them.
    bool is_too_narrow = is_alike && are_atomic && (now->scope < (cell->kind == now->kind ? reach : distance) || cell->scope < distance);
    if (reach && (!is_alike || is_too_narrow)) {
        verdict = __clsan_blame(cell, now, is_too_narrow && cell->scope < distance ? reach : distance, why, setting);
        if (is_too_narrow && verdict.why && verdict.why <= __CLSAN_LAST_ERROR) verdict.why = __CLSAN_NARROW_ATOMIC;
        verdict.why = __clsan_qualified(verdict.why, has_met, reach, setting);
        if (verdict.why && verdict.why <= __CLSAN_LAST_ERROR) {
            if (!__CLSAN_IS_IDIOM(__CLSAN_IS_PEEK(cell->site) ? cell->site : verdict.other.site, now->site)) return verdict;
            verdict.why = __CLSAN_PEEK;
            if (now->kind != __CLSAN_READ) *cell = *now;
            return verdict;
        }
        __clsan_succeed(cell, now, has_met || verdict.why ? __CLSAN_DEVICE : __CLSAN_SUB_GROUP);
        if (is_too_narrow || (!has_met && verdict.why)) cell->past = 0;
        return verdict;
    }

    if (cell->past && distance >= cell->past && (now->kind != __CLSAN_LOAD || cell->kind == __CLSAN_LOAD)) {
        bool is_weak = distance <= __CLSAN_GROUP && (has_met || cell->is_stale);
        why = distance == __CLSAN_DEVICE ? __CLSAN_OTHER_GROUP : cell->past == __CLSAN_GROUP ? __CLSAN_OTHER_SUB_GROUP : __CLSAN_NO_BARRIER;
        verdict.other = cell->witness;
        verdict.why = __clsan_qualified(__clsan_unless_past(why, cell, distance, setting), is_weak, reach, setting);
        if (verdict.why && is_weak) cell->past = __CLSAN_DEVICE, cell->is_stale = false;
        if (verdict.why && verdict.why <= __CLSAN_LAST_ERROR) return verdict;
    } else if (cell->is_stale && !is_past_stale && !is_alike && !is_read_back) {
        verdict.why = __clsan_qualified(__clsan_unless_handed_over(why, verdict.other, 0, __CLSAN_SUB_GROUP, setting), true, reach, setting);
        cell->is_stale = false;
    } else if (cell->is_polled && __clsan_is_store(now->kind) && !has_met && cell->stamp.epoch == now->stamp.epoch) {
        verdict.why = __clsan_qualified(__clsan_unless_handed_over(why, verdict.other, 0, __CLSAN_SUB_GROUP, setting), false, reach, setting);
        if (verdict.why && verdict.why <= __CLSAN_LAST_ERROR) return verdict;
    }

    if (setting->is_copy && distance < __CLSAN_DEVICE) return verdict;
    if (has_met) {
        bool had_peers = cell->kind == now->kind && is_alike && (reach || (cell->is_stale && cell->past % 3 == 0));
        // A past that nobody here has been told of stays as near as it was.
        __clsan_succeed(cell, now, reach ? reach + 1 : __CLSAN_SUB_GROUP);
        cell->is_stale = had_peers || cell->past % 3;
        if (is_outgrown) verdict.why = __CLSAN_OUTGROWN;
    } else if (!reach && !is_alike && cell->stamp.tick != now->stamp.tick) {
        __clsan_succeed(cell, now, __CLSAN_SUB_GROUP);
    } else if (is_alike) {
        __clsan_add_alike(cell, now, distance);
    } else {
        __clsan_add_own(cell, now);
    }
    return verdict;
}
