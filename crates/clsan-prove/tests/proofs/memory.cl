#define ID get_global_id(0)

void set(int *p, int value) { *p = value; }
global int *row(global int *a, int y, int w) { return a + y * w; }

// proved: a=10
kernel void through_a_pointer(global int *a) { int i = 0; set(&i, 9); a[i] = 0; }

// proved: global=4 w=10 a=40
kernel void returned(global int *a, int w) { row(a, ID, w)[w - 1] = *row(a, 0, 1000); }

// proved: global=2 a=100
kernel void either_variable(global int *a) { int i = 0, j = 0, *p = ID ? &i : &j; *p = 50; a[(i & 63) + (j & 31) + 5] = 0; }

// UnknownObject,Undefined:
kernel void through_an_integer(global int *a) { int i = 0; *(int *)((size_t)&i | 0) = 99; a[i] = 0; }

// DependsOnData: a=1000
kernel void one_byte(global int *a) { int i = 0; ((char *)&i)[1] = 1; a[i] = 0; }

// DependsOnData: a=1000 n=1000
kernel void halves_in_a_loop(global int *a, int n) {
    union { long whole; int halves[2]; } u;
    u.whole = n;
    for (int i = 0; i < n; i++) { a[(ulong)u.whole - n] = 0; u.halves[0] = i; u.halves[1] = i; }
}

// proved: global=4 a=31
kernel void private_table(global int *a) { int t[4] = {3, 30, 7}; a[t[ID]] = 0; }

// proved: global=4 a=10
kernel void filled_table(global int *a) {
    int t[4];
    for (int i = 0; i < 4; i++) t[i] = 3 * i;
    a[t[ID]] = 0;
}

// Undefined: global=4
kernel void half_filled_table(global int *a) { int t[4]; t[0] = t[1] = 0; a[t[ID] & 3] = 0; }

// DependsOnData: a=1000
kernel void designated(global int *a) { int t[2] = {[1] = 0, [0] = 5000}; a[t[0]] = 0; }

constant int offsets[2][2] = {{-1, 0}, {1, 4}};

// proved: global=8 offset=1 a=13
kernel void constant_table(global int *a) {
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) a[ID + offsets[i][j]] = 0;
}

typedef struct { int width, height; int pitch[2]; } Shape;

// proved: global=16x16 local=4x4 shape=10,12,1,20 a=230
kernel void by_value(global int *a, Shape shape) {
    Shape copy = shape;
    int2 at = (int2)(ID, get_global_id(1));
    if (at.x < copy.width && at.y < copy.height) a[at.x * copy.pitch[0] + at.y * copy.pitch[1]] = 0;
}

// proved: size=10,12 a=120
kernel void lanes(global int *a, global int2 *data, int2 size) {
    int2 at = clamp(data[0], (int2)0, size - 1);
    at.xy = at.yx;
    a[at.x * size.x + at.y] = 0;
}

typedef struct { int items[4]; int count; } Box;

// proved: global=4 boxes=4
// MayLeaveMember: global=5
kernel void member(global Box *boxes) { boxes[ID].items[ID] = 0; }

// safe: global=4
// MayBeOutside: global=5
kernel void lane_by_index(global int4 *a) { int4 v = a[0]; v[ID] = a[1][ID] + (v + v)[ID]; }

// proved: global=4 step=8 a=28
// MayBeMisaligned: global=4 step=6
// MayBeMisaligned: global=4 step=8 a=100:+2
// proved: global=4 step=8 a=28:+4
kernel void bytes(global uchar *a, int step) { *(global int *)(a + ID * step) = 0; }

// MayBeMisaligned:
kernel void private_bytes(global int *a) { char t[8] = {0}; *a = *(int *)t; }

// AgainstFlags: a=8:read-only
// AgainstFlags: b=8:write-only
// safe: a=8:write-only b=8:read-only
kernel void flags(global int *a, global int *b) { *a = *b; }

// proved: global=8 a=8 b=8
kernel void swapped(global int *a, global int *b) {
    for (int i = 0; i < 1000; i++) { global int *t = a; a[ID] = b[ID]; a = b; b = t; }
}

int *dangling(void) { int i = 0; int *p = &i; return p; }

// UnknownObject:
kernel void outlives_its_object(global int *a) { *a = *dangling(); }

// The optimiser may pass the overflowed sum on to the load.
// Undefined:
kernel void overflow_through_memory(global int *a, global int *data) {
    data[0] = data[1] + 1;
    int i = data[0];
    if (i >= 0 && i < 8) a[i] = 0;
}

// Unsupported:
kernel void assembly(global int *a) { __asm__("" : : "r"(a)); }

// Clang leaves the bytes past the first member unset.
// DependsOnData: a=4
kernel void past_the_first_member(global int *a) {
    union { uchar first; uchar all[4]; } u = {1};
    a[u.all[3]] = 0;
}

// The twin takes a store just past `t` for one to `i`, if that is what lies there.
// DependsOnData,Undefined:
kernel void stored_pointer_overflows(global int *a, global int *data) {
    int t[2], i = 0, *both[2] = {t, &i};
    both[0] += *data;
    *both[0] = 1000;
    a[i] = 0;
}
