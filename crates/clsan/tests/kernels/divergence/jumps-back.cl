// buffer: counts int[4] = 1 3 2 1
// launch: before_the_barrier(counts) global=4 local=4
// launch: around_the_barrier(counts) global=4 local=4
// result: counts = 1 3 2 1
kernel void before_the_barrier(global int *counts) {
    int tries = 0;
again:
    if (++tries < counts[get_local_id(0)]) goto again;
    barrier(CLK_GLOBAL_MEM_FENCE);
    counts[get_local_id(0)] = tries;
}

kernel void around_the_barrier(global int *counts) {
    int tries = 0;
again:
    barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence work-item=0,0,0 count=3
    if (++tries < counts[get_local_id(0)]) goto again;
    counts[get_local_id(0)] = tries;
}
