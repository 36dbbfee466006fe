// The zero that stands in for the bad load splits the group, which is no second fault.
// buffer: flags int[3] = 1
// launch: k(flags) global=4 local=4
kernel void k(global const int *flags) {
    if (flags[get_local_id(0)]) barrier(CLK_LOCAL_MEM_FENCE); // expect: out-of-bounds
}
