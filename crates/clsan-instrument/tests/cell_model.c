// Holds the race check against a plain model of happens-before, with a vector clock for each work-item,
// on random traces of accesses to one cell. Prints how many traces had a race, how many of those were
// found, how many of those named both work-items, how many traces got a warning and a note, and how
// many accesses had a shortcut.
// usage: cell_model TRACES EPOCH_BITS COUNT_BITS EXTRA_BITS FEATURES
// FEATURES has `s` for sub-group barriers, `n` for narrow atomics, `l` for atomic loads, and `h` for
// releases and acquires.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned uint;
typedef unsigned long ulong, __clsan_size;
#define __global
#define atom_cmpxchg __sync_val_compare_and_swap
#define __CLSAN_HOT static inline
#define __CLSAN_SHADOW static inline
#define __CLSAN_EPOCHS 1
#define __CLSAN_ATOMIC_CELLS 1
#define __CLSAN_NARROW_ATOMICS 1
#define __CLSAN_EXCHANGED 3
#define __CLSAN_IS_PEEK(site) false
#define __CLSAN_IS_IDIOM(first, second) false
#include "../src/runtime/clock.cl"
#if __CLSAN_HANDOVERS
#include "../src/runtime/handover.cl"
#endif
#include "../src/runtime/cell.cl"
#define __CLSAN_SUMMARY_AT(widths) (widths.site + widths.who + widths.epoch + widths.extra)
#include "../src/runtime/shortcut.cl"

// Two groups of two sub-groups of two work-items.
enum { LOCAL_BITS = 2, GROUP = 4, LANES = 2, ITEMS = 8, STEPS = 14, TAG = 5 };
enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2 };

// What a work-item comes after: `sure` by the rules, and `likely` if every barrier fenced all memory.
typedef struct { uint sure[ITEMS], likely[ITEMS]; } Knowledge;
typedef struct { uint who, kind, value, scope, time; } Access;
typedef struct { uint who, scope; Knowledge knowledge; } Release;

static const char *features;
static __clsan_widths widths = {4, 3};
static ulong races, found, named, warned, noted, shortcuts;

// One trace.
static struct {
    __clsan_clock clocks[ITEMS];
    ulong cell, ledger[2 * (GROUP + 1) * 4];
    Knowledge known[ITEMS];
    // For each scope: what each work-item knew at its last release fence, and what its atomic reads saw.
    Knowledge fenced[ITEMS][4], seen[ITEMS][4];
    Access accesses[STEPS];
    Release releases[4 * STEPS];
    uint count, release_count, time;
    // For each group: the widest acquire and release so far, and whether it has released since the first access.
    uint acquired[2], released[2];
    bool has_released[2];
    bool is_warned, is_noted, is_rough, has_laps, has_like_stores;
    char story[STEPS * 80];
} now;

#define TELL(...) sprintf(now.story + strlen(now.story), __VA_ARGS__)

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s after:\n%s", what, now.story);
    exit(1);
}

static uint below(uint limit) {
    static ulong state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

static uint distance(uint first, uint second) {
    if (first / GROUP != second / GROUP) return __CLSAN_DEVICE;
    if (first == second) return __CLSAN_SELF;
    return __CLSAN_LAPS && first / LANES == second / LANES ? __CLSAN_SUB_GROUP : __CLSAN_GROUP;
}

static void learn(Knowledge *own, const Knowledge *other, bool is_sure) {
    for (uint k = 0; k < ITEMS; k++) {
        if (is_sure) own->sure[k] = __CLSAN_MAX(own->sure[k], other->sure[k]);
        own->likely[k] = __CLSAN_MAX(own->likely[k], other->likely[k]);
    }
}

static void meet(uint first, uint count, bool is_sure) {
    Knowledge all = {0};
    for (uint k = first; k < first + count; k++) learn(&all, &now.known[k], true);
    for (uint k = first; k < first + count; k++) learn(&now.known[k], &all, is_sure);
}

static void barrier(uint group, uint flags) {
    TELL("  barrier of group %u with flags %u\n", group, flags);
    meet(group * GROUP, GROUP, flags & GLOBAL_FENCE);
    for (uint k = 0; k < GROUP; k++) __clsan_pass_barrier(true, flags, &now.clocks[group * GROUP + k]);
}

#if __CLSAN_LAPS
static void sub_group_barrier(uint first) {
    TELL("  barrier of the sub-group of %u\n", first);
    meet(first, LANES, now.has_laps = true);
    for (uint k = 0; k < LANES; k++) __clsan_pass_sub_group_barrier(true, GLOBAL_FENCE, &now.clocks[first + k]);
}
#endif

#if __CLSAN_HANDOVERS
static void note_order(uint who, uint flags, uint order, uint scope) {
    now.is_rough = true;
    if (!(flags & GLOBAL_FENCE)) return;
    uint *acquired = &now.acquired[who / GROUP], *released = &now.released[who / GROUP];
    if (order & __CLSAN_ACQUIRES) *acquired = __CLSAN_MAX(*acquired, scope);
    if (order & __CLSAN_RELEASES) *released = __CLSAN_MAX(*released, scope), now.has_released[who / GROUP] |= now.count;
}

static void fence(uint who, uint flags, uint order, uint scope) {
    TELL("  %u: fence with flags %u, order %u, scope %u\n", who, flags, order, scope);
    note_order(who, flags, order, scope);
    for (uint covered = 1; covered <= scope && (flags & GLOBAL_FENCE); covered++)
        if (order & __CLSAN_ACQUIRES) learn(&now.known[who], &now.seen[who][covered], true);
    for (uint covered = 1; covered <= scope && (flags & GLOBAL_FENCE); covered++)
        if (order & __CLSAN_RELEASES) now.fenced[who][covered] = now.known[who];
    __clsan_pass_fence(flags, order, scope, &now.clocks[who]);
}

// An update of one flag, which therefore comes after all earlier ones.
static void update_flag(uint who, uint order, uint scope) {
    TELL("  %u: update of the flag with order %u, scope %u\n", who, order, scope);
    note_order(who, GLOBAL_FENCE, order, scope);
    for (Release *release = now.releases; release < now.releases + now.release_count; release++) {
        uint apart = distance(who, release->who);
        if (!apart || apart > scope || apart > release->scope) continue;
        learn(&now.seen[who][apart], &release->knowledge, true);
        if (order & __CLSAN_ACQUIRES) learn(&now.known[who], &release->knowledge, true);
    }
    for (uint covered = 1; covered <= scope; covered++)
        now.releases[now.release_count++] = (Release){who, covered, order & __CLSAN_RELEASES ? now.known[who] : now.fenced[who][covered]};
    __clsan_pass_atomic(__CLSAN_ACQUIRES | __CLSAN_RELEASES, GLOBAL_FENCE, order, scope, &now.clocks[who]);
}
#endif

static bool conflict(Access first, Access second) {
    bool reads[2] = {first.kind == __CLSAN_READ || first.kind == __CLSAN_LOAD, second.kind == __CLSAN_READ || second.kind == __CLSAN_LOAD};
    if (first.who == second.who || (reads[0] && reads[1])) return false;
    if (first.kind >= __CLSAN_LOAD && second.kind >= __CLSAN_LOAD) return __CLSAN_MIN(first.scope, second.scope) < distance(first.who, second.who);
    return first.kind != __CLSAN_WRITE || second.kind != __CLSAN_WRITE || first.value != second.value;
}

static bool race(Access earlier, Access later, bool by_the_rules) {
    const Knowledge *known = &now.known[later.who];
    return conflict(earlier, later) && (by_the_rules ? known->sure : known->likely)[earlier.who] < earlier.time;
}

static void check_names(__clsan_verdict verdict, Access access) {
    uint who = verdict.other.who >> 1;
    bool has_partner = false;
    for (uint k = 0; k < now.count; k++) has_partner |= now.accesses[k].who == who && race(now.accesses[k], access, true);
    require(!verdict.other.who || has_partner || now.is_rough, "the wrong work-item is blamed");
    if (verdict.other.site) {
        Access other = now.accesses[verdict.other.site - 1];
        // A cell does not keep which of a work-item's two stores had which value.
        bool are_both_writes = false;
        for (uint k = 0; k < now.count; k++) {
            bool is_second = k != verdict.other.site - 1 && now.accesses[k].kind != __CLSAN_READ;
            are_both_writes |= is_second && other.kind == __CLSAN_WRITE && access.kind == __CLSAN_WRITE;
        }
        require(race(other, access, true) || are_both_writes || now.is_rough || now.is_warned || other.scope < __CLSAN_DEVICE || other.kind >= __CLSAN_LOAD,
                "the wrong access is blamed");
        require(!verdict.other.who || other.who == who, "the work-item is not that access's");
    }
    if (verdict.why == __CLSAN_OTHER_GROUP && verdict.other.who && !now.is_rough) require(who / GROUP != access.who / GROUP, "the wrong reason is given");
    named += verdict.other.who != 0;
}

// Wherever there is a shortcut, it must give what judging does. The cell also serves as one of local memory.
static void check_shortcut(const __clsan_access *made, const __clsan_setting *setting, bool is_local) {
    const __clsan_clock *clock = setting->clock;
    __clsan_access cell;
    __clsan_unpack(&cell, now.cell, made->who, widths);
    bool is_of_one_group = cell.who / GROUP == made->who / GROUP && cell.spread < __CLSAN_DEVICE && cell.past < __CLSAN_DEVICE;
    bool is_plain = !__CLSAN_LAPS && !__CLSAN_HANDOVERS && !strchr(features, 'n') && clock->epoch == made->stamp.epoch;
    if (!is_plain || (is_local && !is_of_one_group)) return;
    ulong old = now.count ? __clsan_packed(&cell, TAG, widths) : 0, own = __clsan_packed(made, TAG, widths);
    ulong quick = __clsan_shortcut(old, own, made->kind, made->site, is_local, clock->since[__CLSAN_GLOBAL], LOCAL_BITS, widths);
    uint why = now.count ? __clsan_judge(&cell, made, setting).why : 0;
    if (is_local) __clsan_forget_other_groups(&cell);
    require(!quick || (!why && quick == (now.count ? __clsan_packed(&cell, TAG, widths) : own)), "a shortcut differs");
    shortcuts += quick && now.count;
}

// Returns whether the trace goes on.
static bool take(Access access) {
    // Reading back a value is no race with storing the same. Which work-items did is tested on a device.
    for (uint k = 0; k < now.count && access.kind == __CLSAN_READ; k++)
        if (now.accesses[k].who == access.who && now.accesses[k].kind == __CLSAN_WRITE) access.value = now.accesses[k].value;
    // So is whether a barrier needed its flag for that.
    for (uint k = 0; k < now.count && access.kind == __CLSAN_WRITE; k++)
        now.has_like_stores |= now.accesses[k].who != access.who && now.accesses[k].value == access.value;
    TELL("  %u: access of kind %u, value %u, scope %u\n", access.who, access.kind, access.value, access.scope);
    Knowledge *known = &now.known[access.who];
    known->sure[access.who] = known->likely[access.who] = access.time = ++now.time;
    now.is_rough |= access.kind == __CLSAN_LOAD || access.scope == __CLSAN_SUB_GROUP;

    __clsan_setting setting = {&now.clocks[access.who], widths, __CLSAN_GLOBAL};
    __clsan_access made = {access.kind, now.count + 1, access.kind == __CLSAN_WRITE ? access.value : 0, access.scope, access.who}, cell;
    __clsan_stamp_access(&made, &setting);
    check_shortcut(&made, &setting, false), check_shortcut(&made, &setting, true);
    __clsan_verdict verdict = {0};
    __clsan_unpack(&cell, now.cell, access.who, widths);
    if (now.count) verdict = __clsan_judge(&cell, &made, &setting);
    now.cell = __clsan_packed(now.count ? &cell : &made, 0, widths);

    bool is_race = false, is_race_by_the_rules = false, may_be_race = false, may_be_warned_of = false;
    for (uint k = 0; k < now.count; k++) {
        bool is_excused = access.value && now.accesses[k].value == access.value;
        may_be_race |= race(now.accesses[k], access, false);
        may_be_warned_of |= race(now.accesses[k], access, true);
        is_race |= !is_excused && race(now.accesses[k], access, false);
        is_race_by_the_rules |= !is_excused && race(now.accesses[k], access, true);
    }
    now.is_noted |= verdict.why == __CLSAN_OUTGROWN;
    now.is_warned |= verdict.why == __CLSAN_MISSING_FLAG;
    require(verdict.why != __CLSAN_MISSING_FLAG || may_be_warned_of || now.has_like_stores, "a false warning");
    races += is_race;
    if (verdict.why && verdict.why <= __CLSAN_LAST_ERROR) {
        require(may_be_race, "a false alarm");
        check_names(verdict, access);
        found += is_race;
        return false;
    }
    now.is_rough |= now.is_noted;
    require(!is_race || now.is_rough, "a silent miss");
    require(!is_race_by_the_rules || now.is_warned || now.is_rough || now.has_laps || now.has_like_stores, "a missed warning");
    if (is_race && now.count == 1 && widths.epoch > 2) {
        uint apart = distance(now.accesses[0].who, access.who);
        uint first = now.accesses[0].who / GROUP;
        bool may_be_ordered = now.acquired[access.who / GROUP] >= apart && now.released[first] >= apart && now.has_released[first];
        require(may_be_ordered || access.kind >= __CLSAN_LOAD || now.accesses[0].kind >= __CLSAN_LOAD, "a miss with no release or no acquire");
    }
    now.accesses[now.count++] = access;
    return !is_race;
}

static Access random_access(uint who, uint favourite) {
    uint kind = below(2) ? favourite : below(5);
    if (kind == __CLSAN_LOAD && !strchr(features, 'l')) kind = __CLSAN_ATOMIC;
    bool is_narrow = kind >= __CLSAN_LOAD && strchr(features, 'n') && below(2);
    return (Access){who, kind, kind == __CLSAN_WRITE ? 1 + !below(4) : 0, is_narrow ? __CLSAN_GROUP - below(1 + __CLSAN_LAPS) : __CLSAN_DEVICE};
}

static void run_trace(void) {
    memset(&now, 0, sizeof now);
    for (uint who = 0; who < ITEMS; who++) {
        __clsan_clock *clock = &now.clocks[who];
        clock->who = who, clock->tag = TAG, clock->local_bits = LOCAL_BITS;
        __clsan_start_clock(clock);
#if __CLSAN_LAPS
        clock->row = GROUP, clock->lanes = LANES;
#endif
#if __CLSAN_HANDOVERS
        clock->ledger = (__clsan_size)now.ledger, clock->group_size = GROUP;
#endif
    }
    // Few work-items, in runs, make it likely that the steps fit together.
    uint items = 2 << below(3), favourite = below(5), who = 0;
    for (uint step = 0; step < STEPS; step++) {
        if (!below(strchr(features, 'h') ? 3 : 1)) who = below(items);
        uint choice = below(strchr(features, 'h') ? 14 : 7), order = below(3) ? 3 : below(3);
        uint scope = below(2) ? __CLSAN_DEVICE : __CLSAN_GROUP - below(1 + __CLSAN_LAPS);
        if (choice < 4 && !take(random_access(who, favourite))) break;
        if (choice == 4 || choice == 5) barrier(who / GROUP, 1 + below(2));
#if __CLSAN_LAPS
        if (choice == 6 && strchr(features, 's')) sub_group_barrier(who - who % LANES);
#endif
#if __CLSAN_HANDOVERS
        if (choice > 10) fence(who, below(8) ? GLOBAL_FENCE : LOCAL_FENCE, order, scope);
        else if (choice > 6) update_flag(who, below(3) ? order : 0, scope);
#endif
    }
    warned += now.is_warned, noted += now.is_noted;
}

int main(int count, char **arguments) {
    if (count != 6) return 2;
    widths.epoch = atoi(arguments[2]), widths.extra = atoi(arguments[4]), features = arguments[5];
    widths.lap = __CLSAN_LAPS * atoi(arguments[3]), widths.tick = __CLSAN_HANDOVERS * atoi(arguments[3]);
    for (int trace = atoi(arguments[1]); trace > 0; trace--) run_trace();
    printf("%lu %lu %lu %lu %lu %lu\n", races, found, named, warned, noted, shortcuts);
}
