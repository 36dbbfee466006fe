// Holds the cell's state machine against a plain model of happens-before, on every short trace of
// accesses to one cell. Prints how many traces raced, and how many of those named both work-items.
// usage: cell_model LENGTH LAST_EPOCH EXTRA_BITS
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned uint;
typedef unsigned long ulong;
#define __CLSAN_HOT static inline
#include "../src/runtime/cell.cl"

enum { LOCAL_BITS = 2, SITE_BITS = 4, LONGEST = 8 };
// Three work-items of one group, and one each of two others.
static const uint items[] = {0, 1, 2, 1 << LOCAL_BITS, 2 << LOCAL_BITS};
static const struct { uint kind, value; } operations[] = {
    {__CLSAN_READ, 0}, {__CLSAN_ATOMIC, 0}, {__CLSAN_WRITE, 1}, {__CLSAN_WRITE, 2}, {__CLSAN_CLASH, 0},
};

typedef struct { uint who, kind, value, since; } Event;

typedef struct {
    __clsan_access cell;
    // Of the first group. The others pass no barrier.
    uint epoch, since;
    int count;
    bool is_unsure;
} State;

static __clsan_widths widths = {SITE_BITS, LOCAL_BITS};
static Event trace[LONGEST];
static ulong races, named, notes;

static bool race(Event earlier, Event later) {
    bool is_ordered = earlier.who >> LOCAL_BITS == later.who >> LOCAL_BITS && earlier.since != later.since;
    bool agree = earlier.kind == later.kind && earlier.kind != __CLSAN_CLASH && earlier.value == later.value;
    return earlier.who != later.who && !is_ordered && !agree;
}

static void require(bool holds, const char *what, int count) {
    if (holds) return;
    fprintf(stderr, "%s after:\n", what);
    for (int k = 0; k <= count; k++)
        fprintf(stderr, "  who %u, kind %u, value %u, since %u\n", trace[k].who, trace[k].kind, trace[k].value, trace[k].since);
    exit(1);
}

// `race.cl` passes over a read of what the work-item has just stored.
static bool reads_own_store(Event now, int count) {
    for (int k = 0; k < count && now.kind == __CLSAN_READ; k++)
        if (trace[k].who == now.who && trace[k].kind == __CLSAN_WRITE && trace[k].since == now.since) return true;
    return false;
}

static void check_names(__clsan_verdict verdict, Event now, int count) {
    bool has_partner = false;
    for (int k = 0; k < count; k++) has_partner |= trace[k].who == verdict.who >> 1 && race(trace[k], now);
    require(!verdict.who || has_partner, "the wrong work-item is blamed", count);
    if (verdict.site) {
        Event other = trace[verdict.site - 1];
        bool are_both_writes = other.kind == __CLSAN_WRITE && now.kind == __CLSAN_WRITE;
        require(race(other, now) || are_both_writes, "the wrong access is blamed", count);
        require(!verdict.who || other.who == verdict.who >> 1, "the work-item is not that access's", count);
    }
    bool is_foreign = verdict.who >> (1 + LOCAL_BITS) != now.who >> LOCAL_BITS;
    require(!verdict.who || is_foreign == (verdict.why == __CLSAN_OTHER_GROUP), "the wrong reason is given", count);
    named += verdict.who != 0;
}

static void explore(State state, int steps);

static void take(State state, Event now, int steps) {
    if (reads_own_store(now, state.count)) return;
    uint epoch = now.who >> LOCAL_BITS ? 1 : state.epoch;
    __clsan_access access = {now.kind, 0, state.count + 1, epoch < widths.last_epoch ? epoch : widths.last_epoch, now.who, now.value};
    __clsan_verdict verdict = {0};
    if (state.count) verdict = __clsan_judge(&state.cell, &access, now.since, false, widths);
    else state.cell = access;
    trace[state.count] = now;

    bool is_race = false;
    for (int k = 0; k < state.count; k++) is_race |= race(trace[k], now);
    state.is_unsure |= verdict.why == __CLSAN_OUTGROWN;
    notes += verdict.why == __CLSAN_OUTGROWN;
    require(!state.is_unsure || state.since > widths.last_epoch, "a needless note", state.count);
    require(!(state.cell.extra >> widths.extra_bits), "the extra overflows", state.count);
    if (verdict.why && verdict.why != __CLSAN_OUTGROWN) {
        require(is_race, "a false alarm", state.count);
        check_names(verdict, now, state.count);
        races++;
        return;
    }
    require(!is_race || state.is_unsure, "a silent miss", state.count);
    state.count++;
    if (!is_race) explore(state, steps);
}

static void explore(State state, int steps) {
    if (!steps--) return;
    for (uint item = 0; item < sizeof items / sizeof *items; item++) {
        for (uint k = 0; k < sizeof operations / sizeof *operations; k++) {
            uint who = items[item];
            take(state, (Event){who, operations[k].kind, operations[k].value, who >> LOCAL_BITS ? 1 : state.since}, steps);
        }
    }
    // A barrier that fences other memory, and one that fences this.
    state.epoch++;
    explore(state, steps);
    state.since = state.epoch;
    explore(state, steps);
}

int main(int count, char **arguments) {
    if (count != 4 || atoi(arguments[1]) > LONGEST) return 2;
    widths.last_epoch = atoi(arguments[2]);
    widths.extra_bits = atoi(arguments[3]);
    explore((State){.epoch = 1, .since = 1}, atoi(arguments[1]));
    printf("%lu %lu %lu\n", races, named, notes);
}
