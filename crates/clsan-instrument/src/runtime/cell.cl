// What one shadow cell remembers, and what an access makes of it. This is plain C, so that a test
// can hold it against a model of happens-before.
//
// Until there is a race, the accesses that nothing orders are one work-item's or all agree. So one
// of them can stand for all, with flags for the rest.

// The first three agree with their like, writes only if they store the same value.
#define __CLSAN_READ 0u
#define __CLSAN_ATOMIC 1u
#define __CLSAN_WRITE 2u
// A write that agrees with nothing: an update, or a work-item's second value.
#define __CLSAN_CLASH 3u
// One work-item made the atomic that the cell names, and the read that its witness names.
#define __CLSAN_ATOMIC_AND_READ 4u

// Another work-item of the group agreed, with no barrier between.
#define __CLSAN_PEER 1u
// Another group agreed. No barrier orders that, so from now on every access must agree.
#define __CLSAN_FOREIGN 2u
// The group did something else before a barrier, so no other group can agree with it all.
#define __CLSAN_PAST 4u

// Why nothing orders two accesses.
#define __CLSAN_OTHER_GROUP 1u
#define __CLSAN_NO_BARRIER 2u
#define __CLSAN_WRONG_FENCE 3u
#define __CLSAN_IN_FLIGHT 4u
// Why clsan cannot tell.
#define __CLSAN_OUTGROWN 8u
#define __CLSAN_ACQUIRED 9u
#define __CLSAN_SUB_GROUP 10u
#define __CLSAN_TOO_MANY_COPIES 11u

typedef struct {
    // The site is one more than the number of its check.
    uint kind, flags, site, epoch;
    // The group's number, above the work-item's in it.
    ulong who;
    // Of a write, a hash of its value. Otherwise the witness: an access that a flag stands for.
    ulong extra;
} __clsan_access;

typedef struct {
    uint site_bits, local_bits, extra_bits, last_epoch;
} __clsan_widths;

// `who` is known only if it is odd, and then stands above that bit. A site of zero is not known.
typedef struct {
    uint why, site;
    ulong who;
} __clsan_verdict;

__CLSAN_HOT __clsan_verdict __clsan_blame(uint why, const __clsan_access *other) {
    __clsan_verdict verdict = {why, other->site, other->who << 1 | 1};
    return verdict;
}

__CLSAN_HOT __clsan_verdict __clsan_blame_witness(uint why, const __clsan_access *cell, __clsan_widths widths) {
    __clsan_verdict verdict = {why, 0, 0};
    if (cell->kind != __CLSAN_WRITE) {
        ulong who = cell->extra >> widths.site_bits;
        verdict.site = (uint)(cell->extra - (who << widths.site_bits));
        verdict.who = who & 1 ? who ^ cell->who << 1 : 0;
    }
    return verdict;
}

// Keeps as much of the witness as there is room for. Its id is relative, and so mostly short.
__CLSAN_HOT void __clsan_witness(__clsan_access *cell, __clsan_verdict witness, __clsan_widths widths) {
    if (cell->kind == __CLSAN_WRITE) return;
    ulong who = witness.who ? witness.who ^ cell->who << 1 : 0;
    bool has_site = widths.site_bits <= widths.extra_bits;
    bool has_who = has_site && !(who >> (widths.extra_bits - widths.site_bits));
    cell->extra = (has_who ? who << widths.site_bits : 0) | (has_site ? witness.site : 0);
}

// Takes an access into a cell that is not empty, unless it races. The work-item's last barrier for
// this memory began the epoch `since`. A copy is made by no work-item in particular.
__CLSAN_HOT __clsan_verdict __clsan_judge(__clsan_access *cell, const __clsan_access *now, uint since, bool is_copy,
                                          __clsan_widths widths) {
    __clsan_verdict fine = {0, 0, 0};
    bool agrees = cell->kind == now->kind && now->kind <= __CLSAN_WRITE &&
                  (now->kind != __CLSAN_WRITE || cell->extra == now->extra);
    bool is_own = cell->who == now->who && !is_copy;
    bool is_read_to_blame = cell->kind == __CLSAN_ATOMIC_AND_READ && now->kind == __CLSAN_ATOMIC;
    __clsan_verdict other = is_read_to_blame ? __clsan_blame_witness(0, cell, widths) : __clsan_blame(0, cell);

    if ((cell->who ^ now->who) >> widths.local_bits) {
        other.why = __CLSAN_OTHER_GROUP;
        if (!agrees) return other;
        if (cell->flags & __CLSAN_PAST) return __clsan_blame_witness(other.why, cell, widths);
        if (!(cell->flags & __CLSAN_FOREIGN)) __clsan_witness(cell, __clsan_blame(0, now), widths);
        cell->flags |= __CLSAN_FOREIGN;
        return fine;
    }
    if (cell->flags & __CLSAN_FOREIGN) return agrees ? fine : __clsan_blame_witness(__CLSAN_OTHER_GROUP, cell, widths);

    if (cell->epoch < since) {
        // Epochs past the last are all kept as that one, so these two may be the same.
        if (cell->epoch == widths.last_epoch && (!is_own || (cell->flags & __CLSAN_PEER))) fine.why = __CLSAN_OUTGROWN;
        bool has_past = !agrees || (cell->flags & __CLSAN_PAST);
        if (agrees) other = __clsan_blame_witness(0, cell, widths);
        *cell = *now;
        cell->flags = has_past ? __CLSAN_PAST : 0;
        if (has_past) __clsan_witness(cell, other, widths);
        return fine;
    }

    other.why = is_copy || cell->epoch == now->epoch ? __CLSAN_NO_BARRIER : __CLSAN_WRONG_FENCE;
    if (!is_own) {
        if (!agrees) return other;
        if (!cell->flags && !is_copy) __clsan_witness(cell, __clsan_blame(0, now), widths);
        cell->flags |= is_copy ? 0 : __CLSAN_PEER;
        return fine;
    }
    // Whatever else could race with reading one's own store races with that store already.
    if (agrees || (cell->kind == __CLSAN_WRITE && now->kind == __CLSAN_READ)) return fine;
    if (cell->flags & __CLSAN_PEER) {
        __clsan_verdict unknown = {other.why, 0, 0};
        return cell->flags & __CLSAN_PAST ? unknown : __clsan_blame_witness(other.why, cell, widths);
    }
    if (now->kind >= __CLSAN_WRITE) {
        // The first of two values is the one that a like write of another's differs from.
        if (cell->kind != __CLSAN_WRITE && cell->kind != __CLSAN_CLASH) cell->site = now->site;
        cell->kind = __CLSAN_CLASH;
    } else if (cell->kind < __CLSAN_WRITE) {
        __clsan_verdict read = __clsan_blame(0, now->kind == __CLSAN_READ ? now : cell);
        if (now->kind == __CLSAN_ATOMIC) cell->site = now->site;
        cell->kind = __CLSAN_ATOMIC_AND_READ;
        __clsan_witness(cell, read, widths);
    } else if (cell->kind == __CLSAN_WRITE) {
        cell->kind = __CLSAN_CLASH;
    }
    return fine;
}
