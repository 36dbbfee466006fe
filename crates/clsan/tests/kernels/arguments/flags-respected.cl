// A store to some lanes is no read, and a store that never runs is no write.
// buffer: in int[4] read-only iota
// buffer: out int[8] write-only
// launch: respect(in, out, 0)
// result: out = 0 3 0 0 0 1 2 3
kernel void respect(global int *in, global int4 *out, int in_place) {
    global int *target = in_place ? in : (global int *)out;
    target[0] = in[0];
    out->y = in[3];
    vstore4(vload4(0, in), 1, target);
}
