// buffer: counts int[4] = 2 2 3 2
// buffer: out int[4]
// launch: by_condition(counts, out) global=4 local=4
// launch: by_break(counts, out) global=4 local=4
// launch: by_continue(counts, out) global=4 local=4
// result: out = 221 221 332 221
kernel void by_condition(global const int *counts, global int *out) {
    int lane = get_local_id(0), i = 1;
    do {
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence work-item=0,0,0 count=3
        out[lane] += 1;
    } while (++i < counts[lane]);
}

kernel void by_break(global const int *counts, global int *out) {
    for (int lane = get_local_id(0), i = 0;; i++) {
        if (i == counts[lane]) break;
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence count=3
        out[lane] += 10;
    }
}

kernel void by_continue(global const int *counts, global int *out) {
    int lane = get_local_id(0);
    for (int i = 0; i < 4; i++) {
        if (i >= counts[lane]) continue;
        out[lane] += 100;
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence count=3
    }
}
