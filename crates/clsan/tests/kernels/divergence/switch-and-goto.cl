// buffer: out int[4]
// launch: switched(out) global=4 local=4
// launch: jumps(out) global=4 local=4
// result: out = 13 12 14 4
kernel void switched(global int *out) {
    int lane = get_local_id(0);
    switch (lane) {
    case 0: out[lane] += 1;
    case 1:
        barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence work-item=2,0,0 count=2
        out[lane] += 2;
        break;
    default: out[lane] += 4;
    }
}

kernel void jumps(global int *out) {
    if (get_local_id(0) == 3) goto done;
    barrier(CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence work-item=3,0,0 count=1
    out[get_local_id(0)] += 10;
done:;
}
