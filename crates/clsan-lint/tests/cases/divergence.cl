#define SYNC barrier(CLK_LOCAL_MEM_FENCE)

int lane(void) { return get_local_id(0); }

void meet(void) {
    SYNC; // expect: barrier-divergence
}

kernel void leader(int n) {
    if (n > 0 && get_local_id(0) == 0) SYNC; // expect: barrier-divergence "work-item 0 can get here, and work-item 1 cannot"
    if (get_global_id(0) % 2) SYNC; // expect: barrier-divergence
    if (lane() == 1) meet();
    if (lane() < 32) SYNC; // expect: barrier-divergence "in a group of 64"
    if (lane() < 128) SYNC;
    for (int i = 0; i < lane(); i++) SYNC; // expect: barrier-divergence
    for (int i = 0; i <= lane(); i++) SYNC; // expect: barrier-divergence "2 times"
    switch (lane()) {
    case 0: SYNC; // expect: barrier-divergence
    }
}

kernel void both_arms(void) {
    if (get_local_id(0) & 1)
        SYNC; // expect: barrier-divergence
    else
        SYNC; // expect: barrier-divergence
}

kernel void reduce(local int *partial, global int *out) {
    for (uint reach = get_local_size(0) / 2; reach > 0; reach >>= 1) {
        if (get_local_id(0) < reach) {
            partial[get_local_id(0)] += partial[get_local_id(0) + reach];
            SYNC; // expect: barrier-divergence
        }
    }
}

kernel void leaves(global int *out, local int *tile) {
    if (get_local_id(1) != 0) return;
    event_t copied = async_work_group_copy(tile, out, 4, 0); // expect: barrier-divergence "8 x 8"
}

__attribute__((reqd_work_group_size(16, 1, 1))) kernel void sized(void) {
    if (get_local_id(0) < 16) SYNC;
    for (int i = get_local_id(0); i < 64; i += 16) SYNC;
    for (int i = get_local_id(0); i < 40; i += 16) SYNC; // expect: barrier-divergence "3 times"
}

__attribute__((reqd_work_group_size(4 * 4, 1, 1))) kernel void computed_size(void) {
    if (get_local_id(0) < 16) SYNC;
}

kernel void uniform(global int *data, int n) {
    size_t id = get_local_id(0);
    if (get_group_id(0) == 0) SYNC;
    if (get_global_id(0) / 8 == 3) SYNC;
    if (id < get_local_size(0)) SYNC;
    if (id == 0) *data = 0;
    SYNC;
    for (int i = id; i < 64; i += 16) SYNC;
    for (int i = id; i < n; i += get_local_size(0)) data[i] = 0;
    for (int reach = 32; reach > 0; reach /= 2) {
        if (id < reach) data[id] += data[id + reach];
        SYNC;
    }
    if (id == 0 && *data) return;
    SYNC;
    if (get_global_id(0) >= n) return;
    SYNC;
}

// Its array shows that it is meant for groups of 16.
kernel void small_group(void) {
    local int tile[16];
    tile[get_local_id(0)] = 0;
    if (get_local_id(0) < 16) SYNC;
}

kernel void after_another_fault(void) {
    int own[4];
    own[4] = 1; // expect: out-of-bounds
    if (lane() == 0) SYNC; // expect: barrier-divergence
}
