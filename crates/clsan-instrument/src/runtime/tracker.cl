// What a work-item keeps for the race check.

#define __CLSAN_AGREEMENTS 4

// Cells where the work-item stored what another had stored already.
typedef struct {
    __clsan_size first, end;
    uint epoch;
} __clsan_agreement;

typedef struct __clsan_tracker {
    __clsan_clock clock;
    uint group_bits;
    bool clashes, knows_sub_groups;
    // Of the atomic that is about to be made.
    uint scope;
    __clsan_agreement *agreements;
    // `forgotten` is one more than the latest epoch of an agreement that had to make room.
    uint agreed, forgotten;
#if __CLSAN_COPIES
    __clsan_flights flights;
#endif
    // One of its stores had the value of another work-item's, which nothing ordered.
    bool has_agreed;
} __clsan_tracker;

// The ledger has room for this many entries.
__CLSAN_HOT void __clsan_open_tracker(__clsan_tracker *tracker, __clsan_agreement *agreements, ulong word,
                                      __clsan_size ledger, ulong entries, __clsan_state *state) {
    ulong groups = (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
    __clsan_clock clock = {0};
    clock.tag = word & 15;
    clock.local_bits = word >> 8 & 63;
    clock.who = __clsan_group_rank() << clock.local_bits | __clsan_local_rank();
    __clsan_start_clock(&clock);
    tracker->knows_sub_groups = true;
#if __CLSAN_LAPS
    clock.row = __CLSAN_ON_INTEL_CPU ? get_local_size(0) : __clsan_group_size();
    clock.lanes = get_max_sub_group_size();
    tracker->knows_sub_groups = clock.who - __clsan_leader(clock.who, &clock) == get_sub_group_local_id();
#endif
#if __CLSAN_HANDOVERS
#if __OPENCL_C_VERSION__ >= 200
    clock.group_size = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
#else
    clock.group_size = __clsan_group_size();
#endif
    clock.ledger = groups * (clock.group_size + 1) <= entries ? ledger : 0;
#endif
    tracker->clock = clock;
    tracker->clashes = word >> 16 & 1;
    tracker->group_bits = 64 - clz(groups - 1);
    tracker->agreements = agreements;
    tracker->agreed = tracker->forgotten = 0;
#if __CLSAN_COPIES
    tracker->flights.count = 0;
#endif
    tracker->has_agreed = false;
    state->tracker = tracker;
}

// What the program's orders and scopes mean. Only the driver knows their numbers.
#define __CLSAN_ORDER(order) \
    ((order) == memory_order_relaxed ? 0 : (order) == memory_order_acquire ? __CLSAN_ACQUIRES : (order) == memory_order_release ? __CLSAN_RELEASES : 3)
#define __CLSAN_IS_SEQUENTIAL(order) (__CLSAN_ORDER(order) == 3 && (order) != memory_order_acq_rel)
#if __CLSAN_LAPS
#define __CLSAN_IS_OF_SUB_GROUP(scope) ((scope) == memory_scope_sub_group)
#else
#define __CLSAN_IS_OF_SUB_GROUP(scope) false
#endif
#define __CLSAN_SCOPE(scope)                                                                                          \
    ((scope) == memory_scope_work_item ? __CLSAN_SELF : __CLSAN_IS_OF_SUB_GROUP(scope) ? __CLSAN_SUB_GROUP \
     : (scope) == memory_scope_work_group ? __CLSAN_GROUP : __CLSAN_DEVICE)

__CLSAN_HOT void __clsan_note_agreement(__clsan_size place, bool is_local, __clsan_tracker *tracker) {
    uint epoch = tracker->clock.epoch;
    for (uint k = 0; k < tracker->agreed && k < __CLSAN_AGREEMENTS; k++) {
        __clsan_agreement *known = &tracker->agreements[k];
        if (known->epoch != epoch || place + 8 < known->first || place > known->end) continue;
        known->first = __CLSAN_MIN(known->first, place);
        known->end = __CLSAN_MAX(known->end, place + 8);
        return;
    }
    __clsan_agreement *own = &tracker->agreements[tracker->agreed % __CLSAN_AGREEMENTS];
    if (tracker->agreed++ >= __CLSAN_AGREEMENTS) tracker->forgotten = is_local ? __CLSAN_MAX(tracker->forgotten, own->epoch + 1) : ~0u;
    own->first = place, own->end = place + 8, own->epoch = epoch;
}

__CLSAN_HOT bool __clsan_has_agreed(__clsan_size place, uint since, const __clsan_tracker *tracker) {
    for (uint k = 0; k < tracker->agreed && k < __CLSAN_AGREEMENTS; k++) {
        const __clsan_agreement *known = &tracker->agreements[k];
        if (known->first <= place && place < known->end && known->epoch >= since) return true;
    }
    return false;
}
