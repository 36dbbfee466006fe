// Drivers differ on whether the quotes belong to the value. Either way, the twin must agree.
// options: -D SUM="1 + 2" -DWORD="1" -DCALL="min(3, 4)"
// buffer: out int[3]
// launch: measure(out)
kernel void measure(global int *out) {
    out[0] = sizeof(SUM);
    out[1] = sizeof(WORD);
    out[2] = sizeof(CALL);
}
// except: rusticl, the driver crashes on the original
