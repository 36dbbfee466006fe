// passes: control statements
// keeps: out[i] = 1;
// keeps: out[2] = 2;
// keeps: clz(n)
kernel void k(global int *out, int n) {
#pragma unroll
    for (int i = 0; i < n; i++) {
        if (i > 2) { out[0] = 0; } else { do { out[i] = 1; } while (n); }
    }
    switch (n) { case 1: again: out[2] = 2; break; default: goto again; }
    if (clz(n)) return;
}
// becomes
kernel void k(global int *out, int n) {
    int i = 0;
    out[i] = 1;
    out[2] = 2;
    clz(n);
}
