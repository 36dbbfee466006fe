// Loops that get two versions, and loops whose text cannot stand twice.

typedef struct { int count, first; float weights[4]; } Table;

float weigh(float x, int times) { return times ? x * times : x; }

kernel void twice(global float *p, global const int *at, Table table, constant Table *tables, int n) {
#pragma OPENCL FP_CONTRACT ON
#pragma unroll 4
    for (int k = 0, spare = 1; k < n; k++) p[k] = spare; // checked
    float sum = 0;
    int k, unset, m[3][3] = {{0}};
    if (n)
#pragma unroll
        for (k = 0; k < 3; k++) sum += weigh(p[at[k]], m[k][at[k]]); // checked
    else
        for (;;) if (p[n++] > 0) break; // checked
    __attribute__((opencl_unroll_hint(2)))
    for (k = n; k > 0; k -= 2) { if (n < 0) p[k + unset] = 0; }
    do sum += vload4(at[n], p).x; while (--n); // checked
    for (k = at[0]; k < at[1]; k++) sum += tables[at[k]].weights[k & 3]; // checked
    for (struct Cursor { int at; } c = {0}; c.at < n; c.at++) sum += p[c.at];
    for (k = 0; k < n; k++) {
        enum { AXIS = 1 };
        typedef struct { float x; } Inner;
        global const Inner *row = (global const Inner *)p + k * get_global_size(AXIS), *never;
        global float *q = k ? p : 0;
        sum += ({ int j = mad24(k, 2, 1); row[j].x; }) + (k)[p] + q[k] + *(p + n - k); // checked
        if (sum > 1) return;
    }
    global const int *cursor = at;
    while (at[*at + (k++, n)]) cursor = at + k, n--; // checked
    p[0] = sum + *cursor;
}

kernel void once(global float *p, int n) {
    int k = 0;
    if (n) goto inside;
    for (; k < n; k++) { inside: p[k] = 0; } // checked
    switch (n) for (k = 0; k < n; k++) { case 1: p[k] = 1; } // checked
    for (k = 0; k < n; k++) { p[k] = 2; barrier(CLK_GLOBAL_MEM_FENCE); } // checked
}
