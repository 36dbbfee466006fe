// options: -cl-std=CL1.1
// options: -cl-std=CL2.0
kernel void statements(global int *p, int n) {
    if (n) if (p) ; else n = 1; else { }
    for (;;) break;
    for (int i = 0, j = 1; i < j; i++, j--) continue;
    for (n = 0; ; ) { int n = 1; if (n) break; }
    do n--; while (n > 0);
    while (1.f) break;
    switch (n) default: n++;
    switch (n & 3) { case 0: do { n++; case 1: case 1 + 1: n--; } while (n); case 'x': case CLK_LOCAL_MEM_FENCE + 8: ; }
    goto forward;
    { forward: backward: n++; }
    if (n < 3) goto backward;
#pragma unroll
    for (int i = 0; i < 2; i++) { }
    return;
}
