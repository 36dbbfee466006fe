// buffer: ints int[2] = 1 2
// buffer: floats float[2] = 10 20
// buffer: out int[3]
// launch: overloads(ints, floats, out, 2)
// result: out = 222 0 0
#define OVERLOAD __attribute__((overloadable))
OVERLOAD int get(global const int *from, int at) { return from[at]; }   // expect: out-of-bounds object=ints
OVERLOAD int get(global const float *from, int at) { return from[at]; } // expect: out-of-bounds object=floats
OVERLOAD int get(const int *from, int at) { return from[at]; }
static inline void put(global int *restrict to, int value) { *to = value; }
inline __attribute__((always_inline)) void put_at(global int *to, int at, int value) { put(to + at, value); }

kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void overloads(global int *ints, global float *floats, global int *out, int n) {
    int own[2] = {100, 200};
    put(out, get(ints, 1) + get(floats, 1) + get(own, 1));
    put_at(out, 1, get(ints, n));
    put_at(out, 2, get(floats, n));
}
