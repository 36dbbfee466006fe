#define ID get_global_id(0)

// proved: global=64 local=16 n=50 a=50
// proved: global=64 n=50 a=50
// safe: global=64 n=0 a=null
// MayBeNull: global=64 n=1 a=null
kernel void guarded(global int *a, int n) { int i = ID; if (i < n) a[i] = 0; }

// proved: global=64x64x8 local=8x8x2 w=50 h=60 d=7 a=21000
kernel void returns_early(global int *a, int w, int h, int d) {
    int x = ID, y = get_global_id(1), z = get_global_id(2);
    if (x >= w || y >= h || z >= d) return;
    a[(z * h + y) * w + x] = 0;
}

// proved: global=64 local=16 n=101 a=101
kernel void guards_a_sum(global int *a, int n) {
    for (int j = 0; j < 4; j++)
        if (ID * 4 + j < n) a[ID * 4 + j] = 0;
}

// proved: global=64 local=16 n=50 a=50
kernel void one_comparison(global int *a, int n) { int i = (int)ID - 3; if ((uint)i < n) a[i] = 0; }

// proved: global=64 local=16 a=63
kernel void guard_comes_later(global int *a) { uint before = ID - 1; if (ID > 0) a[before] = 0; }

// proved: n=10 a=10
kernel void guards_data(global int *a, global int *data, int n) {
    int i = data[0];
    if (i >= 0 && i < n) a[i] = 0;
}

// DependsOnData: n=10 a=10
kernel void half_a_guard(global int *a, global int *data, int n) { int i = data[0]; if (i < n) a[i] = 0; }

// Another work-item may change it between the loads.
// DependsOnData: n=10 a=10
kernel void loads_again(global int *a, global uint *data, uint n) { if (data[0] < n) a[data[0]] = 0; }

// proved: global=64x64 local=8x8 w=50 h=60 a=3000
kernel void stored_truths(global int *a, int w, int h) {
    int x = ID, y = get_global_id(1);
    bool in_x = x < w, in_y = !(y >= h), both = in_x && in_y;
    if (both) a[y * w + x] = 0;
    if (in_x & in_y) a[y * w + x] = 0;
    int value = (in_x != 1) | !in_y ? 0 : a[y * w + x];
}

bool inside(int i, int n) {
    if (i < 0) return false;
    return i < n;
}

// proved: global=64 n=50 a=50
kernel void guard_in_a_call(global int *a, int n) { int i = (int)ID - 2; if (inside(i, n)) a[i] = 0; }

// proved: global=64 local=16 n=50 a=50
kernel void pulled_back(global int *a, int n) {
    int i = ID + 1;
    if (i >= n) i = n - 1;
    a[i] = a[ID < n ? ID : 0];
}

// MayBeOutside: global=64 n=50 a=50
kernel void either_guard(global int *a, int n) { int i = ID; if (i < n || i % 2 == 0) a[i] = 0; }

// proved: mode=0 a=3
// proved: mode=1 a=6
// proved: mode=2 a=6
// proved: mode=6 a=10
// proved: mode=9 a=21
// proved: a=21
kernel void switched(global int *a, int mode) {
    int i = 20;
    switch (mode) {
    case 0: i = 2; break;
    case 1: i = 99;
    case 2: i = 5; break;
    case 5 ... 7: i = 9;
    }
    a[i] = 0;
}

// Unsupported: mode=1
kernel void case_in_a_loop(global int *a, int mode) {
    int i = 0;
    switch (mode) {
    case 0: do { a[i++] = 0; case 1: a[i++] = 0; } while (i < 8);
    }
}

// proved: global=64 n=50 a=50
kernel void jumps_over(global int *a, int n) {
    if (ID >= n) goto done;
    a[ID] = 0;
done:;
}

// MayBeOutside: global=64 n=50 a=50
kernel void jumps_past_the_guard(global int *a, int n) {
    if (ID == 60) goto store;
    if (ID >= n) return;
store:
    a[ID] = 0;
}

// Unsupported: global=64 n=50 a=50
kernel void jumps_into_the_guard(global int *a, int n) {
    if (ID == 60) goto store;
    if (ID < n) { store: a[ID] = 0; }
}

// safe: a=null
// proved: a=1
kernel void optional(global int *a) { if (a) *a = 0; if (a != 0) *a = 1; }

// Undefined: global=64 n=50 a=50
// proved: global=50 n=50 a=50
kernel void false_promise(global int *a, int n) { __builtin_assume(ID < n); if (ID < n) a[ID] = 0; }
