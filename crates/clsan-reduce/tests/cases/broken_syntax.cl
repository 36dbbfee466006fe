// keeps: int ) ( x
#define ONE 1
int f(void) { return ONE; }
kernel void k(global int *out) {
    out[0] = f();
    int ) ( x;
}
// becomes
int ) ( x
