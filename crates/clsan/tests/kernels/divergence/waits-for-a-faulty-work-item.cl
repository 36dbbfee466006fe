// The bad load takes the first work-item out of the loop, and the others wait for it to set the flag.
// buffer: steps int[3] = 1
// buffer: finished int[4]
// launch: k(steps, finished) global=4 local=4
// result: finished = 1 1 1 1
kernel void k(global const int *steps, global int *finished) {
    local int is_done;
    int lane = get_local_id(0), step = steps[3 - lane]; // expect: out-of-bounds work-item=0,0,0
    is_done = 0;
    while (step) { // expect: unchecked
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane == 0) is_done = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_done) break;
    }
    finished[lane] = 1;
}
// except: rusticl, llvmpipe ends a loop after 65535 rounds
