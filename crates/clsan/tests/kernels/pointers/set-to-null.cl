// An optimiser may take an index into a constant NULL for a path that never runs.
// buffer: in int[4] iota
// buffer: out int[6] = 7
// launch: choose(in, out, 0)
// result: out = 0 0 0 0 1 0
typedef struct { int first, second; } Pair;

int second(global int *p) { return p[1]; } // expect: null-pointer

kernel void choose(global int *in, global int *out, int which) {
    global int *chosen = 0;
    if (which == 1) chosen = in;
    out[0] = chosen[1]; // expect: null-pointer
    global Pair *pair = which == 2 ? (global Pair *)in : 0;
    out[1] = pair->second; // expect: null-pointer
    out[2] = which == 3 ? 1 : second(0);
    global int *other = 0;
    if (which == 4) other = out;
    out[3] = *(other + 2 + which); // expect: null-pointer
    out[4] = !chosen && !pair && !other;
    struct { global int *p; } holder = {0};
    if (which == 5) holder.p = in;
    out[5] = holder.p[1]; // expect: null-pointer
}
