#define ID get_global_id(0)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

// proved: global=1024 local=256 t=256
// safe: global=1024 t=256
kernel void reduces(local int *t) {
    uint lane = get_local_id(0);
    for (uint stride = get_local_size(0) / 2; stride > 0; stride >>= 1) {
        if (lane < stride) t[lane] += t[lane + stride];
        SYNC;
    }
}

// proved: global=1024 local=256 t=256
kernel void reduces_in_place(local int *t) {
    int lane = get_local_id(0);
    for (int stride = 1; stride < get_local_size(0); stride *= 2) {
        if (lane % (2 * stride) == 0) t[lane] += t[lane + stride];
        SYNC;
    }
}

// proved: global=1024 local=256 t=256
kernel void scans(local int *t) {
    uint lane = get_local_id(0);
    for (uint gap = 1; gap < get_local_size(0); gap <<= 1) {
        int sum = lane >= gap ? t[lane - gap] : 0;
        SYNC;
        t[lane] = sum;
    }
}

// proved: global=1024 local=256 n=512 t=512
kernel void sweeps(local float *t, int n) {
    int lane = get_local_id(0), gap = 1;
    for (int active = n >> 1; active > 0; active >>= 1, gap *= 2) {
        SYNC;
        if (lane < active) t[gap * (2 * lane + 2) - 1] += t[gap * (2 * lane + 1) - 1];
    }
}

// DivergentBarrier: global=64 local=16 n=50
// proved: global=64 local=16 n=64 a=64
kernel void returns_before(global int *a, int n) { if (ID >= n) return; SYNC; a[ID] = 0; }

// proved: global=64 local=16 n=2 a=32
kernel void whole_groups(global int *a, int n) { if (get_group_id(0) >= n) return; SYNC; a[ID] = 0; }

int halved(int i) { if (i % 2) return 0; return i / 2; }

// safe: global=64 local=16
kernel void meets_again(global int *a) {
    for (int i = 0; i < ID; i++) if (a[i]) break;
    a[halved(ID)] = 0;
    SYNC;
}

// DivergentBarrier: global=64 local=16
kernel void breaks_after(global int *a) { for (int i = 0; i < 1000; i++) { SYNC; if (a[ID]) break; } }

// DivergentBarrier: global=64 local=16
kernel void merged_value(global int *a) { int n = 1; if (a[ID]) n = 2; while (n--) SYNC; }

// DivergentBarrier: global=64 local=16
kernel void merged_float(global int *a, float x) { if (a[ID]) x = 2; if (x > 1) SYNC; }

// safe: global=64 local=16
kernel void untouched_float(global int *a, float x) { if (a[ID]) a[0] = 1; if (x > 1) SYNC; }

// DivergentBarrier: global=64 local=16
kernel void counted_apart(global int *a) { int n = 0; while (n < ID) n++; if (n > 3) SYNC; }

// safe: global=64 local=16
// DivergentBarrier: global=64 local=16 overlap=1
kernel void loaded_count(global int *a, global int *counts) {
    for (int i = counts[get_group_id(0)]; i > 0; i--) { SYNC; a[ID] = i; }
}

// DivergentBarrier: global=64 local=16
kernel void count_is_written(global int *counts) {
    for (int i = counts[0]; i > 0; i--) SYNC;
    counts[0] = 0;
}

// safe: global=64 local=16
kernel void broadcast_count(global int *a) {
    local int count;
    for (;;) {
        if (get_local_id(0) == 0) count = atomic_inc(a);
        SYNC;
        if (count > 100) break;
        SYNC;
    }
}

// The first work-item may write the next count while others still read this one.
// DivergentBarrier: global=64 local=16
kernel void broadcast_too_soon(global int *a) {
    local int count;
    for (;;) {
        if (get_local_id(0) == 0) count = atomic_inc(a);
        SYNC;
        if (count > 100) break;
    }
}

// DivergentBarrier: global=64 local=16
kernel void broadcast_without_a_fence(global int *a) {
    local int count;
    if (get_local_id(0) == 0) count = *a;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (count > 100) SYNC;
}

// DivergentArguments: global=64 local=16
kernel void fences_differ(global int *a) { barrier(a[ID] & 1); }

// The twin keeps the group together, so a guard still counts.
// DivergentBarrier: global=64 local=16 n=50 a=50
kernel void guarded_around_a_barrier(global int *a, int n) { if (ID < n) { SYNC; a[ID] = 0; } }

// safe: global=64 local=16 n=1000
// MayNotBeAwaited: global=64 local=16 n=0
kernel void copies_ahead(global int *a, local int *t, int n) {
    event_t done = async_work_group_copy(t, a, 16, 0);
    for (int i = 0; i < 1000; i++) {
        wait_group_events(1, &done);
        done = async_work_group_copy(t, a + 16 * i, 16, 0);
    }
    if (n) wait_group_events(1, &done);
}

// safe: global=64 local=16
kernel void copies_in_a_chain(global int *a, local int *t) {
    event_t done = 0;
    for (int i = 0; i < 1000; i++) done = async_work_group_copy(t, a, 16, done);
    wait_group_events(1, &done);
}
