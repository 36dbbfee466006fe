// All the work-items reach a barrier, but not the same one.
// buffer: out int[4]
// launch: by_branch(out) global=2x2 local=2x2
// launch: by_call(out) global=4 local=4
// result: out = 11 22 21 22
kernel void by_branch(global int *out) {
    int lane = get_local_id(1) * 2 + get_local_id(0);
    if (lane % 2 == 0) {
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence work-item=1,0,0
        out[lane] = 1;
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence work-item=0,0,0
        out[lane] = 2;
    }
}

int after_a_barrier(int value) {
    barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence kernel=by_call work-item=0,0,0 count=1
    return value;
}

kernel void by_call(global int *out) {
    int lane = get_local_id(0);
    out[lane] += lane ? after_a_barrier(20) : 10;
}
