typedef struct { int count; } Totals;
typedef global float *Shared;

void add(float *sum, float x) { *sum += x; }
int first(constant int *table) { return table[0]; }

float *widen(global float *p) {
    return p; // expect: address-space-mismatch "`__global float *`"
}

void by_value(global int x) {} // expect: address-space-mismatch "remove `__global`"
void after_star(int *global p) {} // expect: address-space-mismatch "before the `*`"
global int result(void); // expect: address-space-mismatch
struct Tile { local float cells[4]; }; // expect: address-space-mismatch

kernel void k(global float *g, local float *l, constant int *c, global int *gi, global Totals *t) {
    float own = 0;
    add(&own, 1);
    add(g, 1); // expect: address-space-mismatch "declare the receiving one as `__global float *`"
    add(l + 1, 1); // expect: address-space-mismatch "`__local float *`"
    first(c);
    first(gi); // expect: address-space-mismatch
    Shared s = l; // expect: address-space-mismatch
    s = &own; // expect: address-space-mismatch
    s = 0;
    s = NULL;
    uchar *bytes = (uchar *)(g + 1); // expect: address-space-mismatch "cast to `__global uchar *`"
    global uchar *kept = (global uchar *)(g + 1);
    int *count = &t->count; // expect: address-space-mismatch
    char *text = "text"; // expect: address-space-mismatch "`__constant char *`"
    float *list[] = {&own, g}; // expect: address-space-mismatch
    own = *(own > 0 ? g : l); // expect: address-space-mismatch
    own = g == l; // expect: address-space-mismatch
    float **nested = &s; // expect: address-space-mismatch
    global local int *both; // expect: address-space-mismatch "both"
    global int counter; // expect: address-space-mismatch "own variable"
    *t = (local Totals){1}; // expect: address-space-mismatch "compound literal"

    int tally = 0;
    atomic_inc(&tally); // expect: address-space-mismatch "`__global` or `__local` memory"
    vstore4((int4)(0), 0, c); // expect: address-space-mismatch
    async_work_group_copy(g, g, 4, 0); // expect: address-space-mismatch
}
