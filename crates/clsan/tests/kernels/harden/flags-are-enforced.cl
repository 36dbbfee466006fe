// flags: --harden
// buffer: fixed int[2] read-only = 7
// buffer: hidden int[2] write-only = 9
// buffer: out int[2] = 1
// launch: flags(fixed, hidden, out)
// result: fixed = 7 7
// result: out = 0 0
kernel void flags(global const int *fixed, global int *hidden, global int *out) {
    *(global int *)fixed = 0; // expect: access-violation
    out[0] = hidden[0]; // expect: access-violation
    out[1] = atomic_inc((global int *)fixed + 1); // expect: access-violation
}
