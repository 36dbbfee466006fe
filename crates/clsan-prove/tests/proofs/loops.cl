#define ID get_global_id(0)

// proved: n=1000000 a=1000000
// safe: n=-5 a=null
kernel void counted(global int *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; }

// proved: n=1000 a=1008
kernel void tiles(global int *a, int n) {
    for (int t = 0; t < n; t += 16)
        for (int i = 0; i < 16; i++) a[t + i] = 0;
}

// proved: global=256 local=64 n=100000 a=100000
// proved: global=256 n=100000 a=100000
// Undefined: global=256 local=64 n=2147483647
kernel void grid_stride(global int *a, int n) {
    int size = get_num_groups(0) > 0 ? get_global_size(0) : 1;
    for (int i = ID; i < n; i += size) a[i] = 0;
}

// proved: global=256 n=1000 a=1000
kernel void group_stride(global int *a, int n) { for (int i = get_local_id(0); i < n; i += get_local_size(0)) a[i] = 0; }

// proved: n=1000 a=1000
kernel void downwards(global int *a, uint n) {
    for (int i = n - 1; i >= 0; i--) a[i] = 0;
    for (uint i = n; i-- > 0;) a[i] = 0;
    while (n--) a[n] = 0;
}

// MayBeOutside: n=1000 a=1000
kernel void never_negative(global int *a, uint n) { for (uint i = n - 1; i >= 0; i--) a[i] = 0; }

// proved: n=1000 a=1000
kernel void tests_last(global int *a, int n) { int i = 0; do a[i] = 0; while (++i < n); }

// proved: n=1000 a=999
// Undefined: n=1001
kernel void until_equal(global int *a, int n) { for (int i = 0; i != n; i += 2) a[i] = 0; }

// proved: n=1000 a=1000
kernel void breaks(global int *a, int n) { for (int i = 0;; i++) { a[i] = 0; if (i + 1 == n) break; } }

// proved: n=1000 a=1000
kernel void jumps_back(global int *a, int n) {
    int i = 0;
again:
    a[i++] = 0;
    if (i < n) goto again;
}

// proved: n=1000 a=2998 b=1000
kernel void second_counters(global int *a, global int *b, int n) {
    for (int i = 0, j = 0; i < n; i++, j += 3) a[j] = *b++;
}

// proved: n=1000 a=1000
kernel void pointers(global int *a, int n) {
    for (global int *p = a; p < a + n; p++) *p = 0;
    for (global int *p = a, *end = a + n; p != end; ++p) *p = 0;
}

// The pointer leaves its object at the front, where an address may wrap.
// MayBeOutside: n=1000 a=1000
kernel void pointer_below_start(local int *a, int n) { for (local int *p = a + n - 1; p >= a; p--) *p = 0; }

// proved: n=1000 a=1001
kernel void after_the_loop(global int *a, int n) { int i = 0; while (i < n) i++; a[i] = 0; }

// proved: n=1000 a=1000
kernel void triangle(global int *a, int n) {
    for (int i = 0; i < n; i++)
        for (int j = i; j < n; j++) a[j - i] = 0;
}

// proved: n=1000 a=1000 data=1000
kernel void compacts(global int *a, global int *data, int n) {
    int count = 0;
    for (int i = 0; i < n; i++) {
        if (data[i] == 0) continue;
        a[count++] = i;
    }
}

// proved: n=1000 a=7
kernel void cycles(global int *a, int n) { for (int i = 0, j = 0; i < n; i++, j = (j + 1) % 7) a[j] = 0; }

// proved: n=100000 a=100000
kernel void binary_search(global int *a, int n, int key) {
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (a[middle] < key) low = middle + 1; else high = middle;
    }
    if (low < n) a[low] = key;
}

// proved: n=100000 a=100000
kernel void closed_binary_search(global int *a, int n, int key) {
    for (int low = 0, high = n - 1; low <= high;) {
        int middle = low + ((high - low) >> 1);
        if (a[middle] < key) low = middle + 1; else high = middle - 1;
    }
}

// proved: n=300 a=256
kernel void narrow_counter(global int *a, int n) { for (uchar i = 0; i < n; i++) a[i] = 0; }

// MayBeOutside: n=300
kernel void narrow_signed_counter(global int *a, int n) { for (char i = 0; i < n; i++) a[i] = 0; }

// MayBeOutside: n=1000 a=1000
kernel void counter_moves_in_body(global int *a, int n) { for (int i = 0; i < n; i++) { if (i == 999) i++; a[i] = 0; } }

// The change takes three rounds to arrive.
// proved: n=1000 a=10
kernel void slow_change(global int *a, int n) {
    for (int i = 0, x = 0, y = 0, z = 0; i < n; i++) { a[x] = 0; x = y; y = z; z = 9; }
}

// proved: n=10 a=1023
kernel void doubles(global int *a, int n) { for (int i = 0, size = 1; i < n; i++, size *= 2) a[2 * size - 2] = 0; }

// proved: n=50 a=50
kernel void wraps_by_hand(global int *a, global uint *data, uint n) {
    uint i = data[0];
    while (i >= n) i -= n;
    a[i] = 0;
}

// After a fault the twin may cut the loop short, so its condition says nothing afterwards.
// DependsOnData: n=50 a=50 data=8
kernel void cut_short(global int *a, global uint *data, uint n) {
    uint i = data[data[0]];
    while (i >= n) i -= n;
    a[i] = 0;
}

// The last work-item leaves while the rounds are followed one by one. Nothing is left for the summary, though only that shows it.
// MayBeOutside: global=8 a=1 n=19
kernel void leaves_before_the_summary(global int *a, int n) {
    for (int i = get_local_id(0); i <= n; i += get_local_size(0)) {}
    for (int i = get_local_id(0); i <= n; i += get_local_size(0))
        if (i <= 6) return;
    a[1] = 0;
}
