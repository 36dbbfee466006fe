// These accesses are reported, and go ahead.
// buffer: in int[4] read-only = 5
// buffer: out int[4] write-only = 6
// buffer: inherited int[2] inside in 0
// launch: misuse(in, out)
// launch: write_part(inherited)
// result: in = 1 8 6 5
// result: out = 5 7 6 6
void put(global int *to, int value) { *to = value; } // expect: access-violation mode=write object=in offset=0

kernel void misuse(global int *in, global int *out) {
    put(out, in[0]);
    put(in, 1);
    out[1] += 1;        // expect: access-violation mode=read object=out offset=4
    atomic_inc(in + 2); // expect: access-violation mode=write object=in offset=8
}

kernel void write_part(global int *part) {
    part[1] = 8; // expect: access-violation mode=write object=part
}
