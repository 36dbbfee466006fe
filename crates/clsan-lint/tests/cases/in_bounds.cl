// Each of these looks like a fault to an analysis that ignores something.
#define WIDTH 2
typedef struct { int count; int items[1]; } Trailing;
extern constant int ELSEWHERE[];

void put(int *to, int index, int is_valid) {
    if (is_valid) to[index] = 0;
}

void shrink(int *index) { *index = 0; }

int fourth(const int *from, int length) {
    if (length < 4) return 0;
    return from[3];
}

kernel void k(global int *out, global Trailing *trailing, int n) {
    int a[8] = {0}, small[WIDTH] = {0}, grid[2][3] = {0};
    if (WIDTH > 2) small[2] = 0;
    *out = WIDTH > 3 ? small[3] : 0;
    *out = WIDTH > 3 && small[3];
    switch (WIDTH) {
    case 4: small[3] = 0;
    case 2: small[1] = 0; break;
    default: small[7] = 0;
    }
    for (int i = 0; i <= 8; i++) if (i < 8) a[i] = 0;
    for (int i = 0; i <= 8; i++) { if (i == 8) break; a[i] = 0; }
    for (int i = 0; i <= 8; i++) { if (i >= n) break; a[i] = 0; }
    for (int i = 0; i < 500; i++) { if (out[i] == 0) return; a[i] = 0; }
    for (int i = 0; i < 500; i++) { if (out[i] == 0) continue; a[i] = 0; }
    for (int i = 0; i < 500; i++) if (i < n) a[i] = 0;
    for (int i = 0; i < 500 && i < n; i++) a[i] = 0;
    for (int i = 0; i < 500; i++) { a[i % 8] = a[i & 7] + a[min(i, 7)]; }
    for (int i = 0; i < 500; i++) { a[i] = 0; i += 499; }
    for (int i = 0; i < 500; i++) for (int j = i; j < n; j++) a[j] = 0;
    for (int i = 0; i < 8; i++) if (i > 0) a[i] += a[i - 1];
    for (int i = 8; i-- > 0;) a[i] = 0;
    for (int i = 2; i < WIDTH; i++) small[i] = small[5];
    for (int i = 0; i < 6; i++) grid[0][i] = 0;
    for (uchar i = 250; i != 2; i++) a[(uchar)(i + 6)] = 0;

    int index = 8;
    if (n) index = 0;
    if (n) a[index] = 0;
    int moved = 8;
    shrink(&moved);
    a[moved] = 0;
    int found = -1;
    for (int i = 0; i < n; i++) if (out[i]) found = i;
    a[found] = 0;

    int *end = a + 8, *stray = &a[100];
    end[-1] = sizeof a[100] + stray[-100];
    *out = trailing->items[5] + ELSEWHERE[9] + fourth(small, WIDTH) + ((int4 *)small)->y;
    put(a, 9, n);
    global int *maybe = 0;
    if (maybe) *maybe = 0;
    *(global int *)((global char *)0 + *out) = 0;
    if (maybe != NULL && *maybe) return;

    int again = 8;
    goto skip;
use:
    a[again] = 0;
    return;
skip:
    again = 0;
    goto use;
}

kernel void halo(global int *out) {
    local int tile[64];
    int lane = get_local_id(0);
    if (lane > 0) *out = tile[lane - 1];
    if (get_global_id(0) % 64 > 0) *out = tile[lane - 1];
    *out = tile[get_local_size(0) - lane - 1];
}
