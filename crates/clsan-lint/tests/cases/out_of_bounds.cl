constant int TABLE[4] = {1, 2, 3, 4};
typedef struct { int items[3]; int count; } List;

void fill(int *to, int count) {
    for (int i = 0; i < count; i++) to[i] = 0; // expect: out-of-bounds "index 5" "`i` is 5"
}

int look_up(int index) {
    return TABLE[index]; // expect: out-of-bounds "index 7"
}

kernel void constants(global int *out, global List *lists, int n) {
    int a[4] = {0}, grid[2][3] = {0}, last = 3;
    a[4] = 1; // expect: out-of-bounds "write of 4 bytes past the end of `a`" "between 0 and 3"
    *out = a[-1]; // expect: out-of-bounds "before the start"
    *out = TABLE[sizeof TABLE]; // expect: out-of-bounds "index 16"
    *out = grid[2][0]; // expect: out-of-bounds
    if (n) a[last + 1]++; // expect: out-of-bounds
    int *p = a + 2;
    p[2] = 0; // expect: out-of-bounds
    *(long *)&n = 0; // expect: out-of-bounds "write of 8 bytes"
    *out = vload4(1, a).x; // expect: out-of-bounds "at byte 16"
    vstore3((int3)(0), 1, a); // expect: out-of-bounds
    lists[n].items[3] = 0; // expect: out-of-bounds (warning) "`lists[n].items`"
    int4 v = 0;
    *out = v[4]; // expect: out-of-bounds
    int five[5];
    fill(five, 5);
    fill(five, 6);
    *out = look_up(3) + look_up(7);
    global int *none = 0;
    *none = 1; // expect: null-pointer
}

kernel void loops(global int *out, int n) {
    int a[8] = {0}, big[5000], grid[100][100];
    for (int i = 8; i > 0; i--) a[i] = 0; // expect: out-of-bounds "`i` is 8"
    for (int i = 0; i < 8; i++) *out += a[i + 1]; // expect: out-of-bounds "`i` is 7"
    for (int i = 0; i < n; i++) *out += a[i - 1]; // expect: out-of-bounds "index -1"
    for (int i = 0; i < 5; i++) a[2 * i] = 0; // expect: out-of-bounds
    for (uint i = 7; i >= 0 && n != 5; i--) if (n) break;
    for (int i = 0; i <= 5000; i++) big[i] = 0; // expect: out-of-bounds "one round too many"
    for (int i = 0; i < 6000; i += 7) big[i] = 0; // expect: out-of-bounds "`i` is 5999"
    for (int y = 0; y <= 100; y++)
        for (int x = 0; x < 100; x++) grid[y][x] = 0; // expect: out-of-bounds "`y` is 100"
    for (int *p = a; p <= a + 8; p++) *p = 0; // expect: out-of-bounds
    for (int i = 0; i < 9; i++) {
        if (out[i]) *out = 0;
        if (i % 2 == 0) a[i] = 0; // expect: out-of-bounds
    }
    int k = 0;
    while (k < 9) a[k++] = 0; // expect: out-of-bounds
    a[k] = 0; // expect: out-of-bounds "index 9"
    k = 0;
    do a[k] = 0; while (++k <= 8); // expect: out-of-bounds
    k = 0;
    while (k <= 5000) {
        big[k] = 0; // expect: out-of-bounds
        k++;
    }
    for (int i = 0; i < 4; i++)
        if (out[i]) a[8] = 0; // expect: out-of-bounds
}

kernel void countdown(global int *out) {
    int a[8];
    for (uint i = 7; i >= 0; i--) a[i] = 0; // expect: out-of-bounds "index 4294967295"
}

kernel void first_item(global int *out) {
    local int tile[64];
    *out = tile[get_local_id(0) - 1]; // expect: out-of-bounds "the local id is 0"
}

__attribute__((reqd_work_group_size(64, 1, 1))) kernel void last_item(global int *out) {
    local int tile[64];
    int lane = get_local_id(0);
    tile[lane] = 0;
    *out = tile[lane + 1]; // expect: out-of-bounds "the local id is 63"
    if (lane < 63) *out = tile[lane + 1];
}
