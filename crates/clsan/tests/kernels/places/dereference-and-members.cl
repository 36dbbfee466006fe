// buffer: pairs int[5] = 1 2 3 4 5
// buffer: out int[2]
// launch: members(pairs, out, 2)
// result: pairs = 1 2 3 4 5
// result: out = 5 0
typedef struct { int key, value; } Pair;

// The buffer ends in the middle of the third pair.
kernel void members(global Pair *pairs, global int *out, int n) {
    global Pair *last = pairs + n;
    out[0] = last->key;
    out[1] = last->value;  // expect: out-of-bounds mode=read object=pairs offset=20 size=4
    (*last).value = 9;     // expect: out-of-bounds mode=write offset=20
    pairs[n + 1].key = 9;  // expect: out-of-bounds offset=24
    *(out + n) = 9;        // expect: out-of-bounds object=out offset=8
    n[out] = 9;            // expect: out-of-bounds object=out offset=8
}
