// buffer: in int[4] iota
// buffer: out int[1] = 7
// launch: choose(in, out, 0)
// result: out = 0
kernel void choose(global int *in, global int *out, int which) {
    global int *chosen;
    if (which == 1) chosen = in;
    else if (which == 2) chosen = out;
    out[0] = chosen[1]; // expect: null-pointer
}
