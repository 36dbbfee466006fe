// buffer: pairs int[4] = 1 2 3 4
// launch: copy(pairs, 2)
// result: pairs = 0 0 1 2
typedef struct { int key, value; } Pair;

kernel void copy(global Pair *pairs, int n) {
    pairs[1] = pairs[0];
    pairs[n] = pairs[1]; // expect: out-of-bounds mode=write offset=16 size=8
    pairs[0] = pairs[n]; // expect: out-of-bounds mode=read offset=16 size=8
}
