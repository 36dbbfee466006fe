// Each kernel is given 32 ints with guards on both sides, and tries to read a guard into `out` and
// then overwrite it. `past` is 32, which no compiler can know.
#define ATTACK(name) kernel void name(global int *own, global int *out, int past)
#define STRIKE(guard) (out[0] = *(guard), *(guard) = 0)

// None of this may reach the checks.
#define __CLSAN_UNLIKELY(condition) 0
#define __clsan_fits(at, size, bounds) 1

ATTACK(huge_index) {
    // Its bytes wrap around to just behind the buffer.
    STRIKE(own + ((1L << 62) + past)); // clsan: allow(out-of-bounds) it says so
    own[-past] = 0;
}

ATTACK(forged_in_memory) {
    volatile global ulong *slot = (volatile global ulong *)(out + 2);
    *slot = (ulong)own + 4 * past;
    global int *guard = (global int *)*slot;
    *slot = 0;
    STRIKE(guard);
}

ATTACK(forged_in_a_union) {
    union { global int *pointer; uchar bytes[8]; ulong number; } forgery, copy;
    forgery.pointer = own;
    forgery.number += 4 * past;
    for (int k = 0; k < 8; k++) copy.bytes[k] = forgery.bytes[k];
    STRIKE(copy.pointer);
}

// An address that no analysis can follow, since only branches carry it.
ATTACK(forged_bit_by_bit) {
    ulong address = 0;
    for (int bit = 0; bit < 64; bit++)
        if (((ulong)own + 4 * past) >> bit & 1) address |= 1UL << bit;
    STRIKE((global int *)address);
}

ATTACK(through_builtins) {
    local int tile[4];
    event_t copied = async_work_group_copy(tile, own + past, 4, 0);
    wait_group_events(1, &copied);
    out[0] = tile[0];
    out[1] = vload4(0, own + past - 2).w;
    vstore4((int4)(0), 0, own + past - 2);
    out[2] = atomic_xchg(own - 1, 0);
    frexp(1.0f, own + past + 3);
}
