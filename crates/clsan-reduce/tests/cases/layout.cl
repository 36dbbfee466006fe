// passes: options
#define SWAP(a, b) { int t = a; a = b; b = t; }
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct { int x, y; } Pair;
constant int table[2][2] = {{1, 2},
                            {3, 4}};
void nothing(void) { }
kernel void k(global int *out) { /* gone */ Pair p = (Pair){ - -1, 2};
#pragma unroll
for (int i = 0; i < 2; i++) if (i) SWAP(p.x, p.y) else { out[ i ] = table[i][0]; } }
// becomes
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct {
    int x, y;
} Pair;
constant int table[2][2] = {{1, 2}, {3, 4}};
void nothing(void) {}
kernel void k(global int *out) {
    Pair p = (Pair){ - -1, 2};
#pragma unroll
    for (int i = 0; i < 2; i++) if (i) {
        int t = p.x;
        p.x = p.y;
        p.y = t;
    } else {
        out[i] = table[i][0];
    }
}
