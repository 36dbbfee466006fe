// buffer: in int[8] iota
// buffer: out int[1]
// launch: k(in, out) global=8 local=8
// result: out = 28
kernel void k(global const int *in, global int *out) {
    local int part[8];
    int lane = get_local_id(0);
    part[lane] = in[lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 4; reach > 0; reach /= 2) {
        if (lane < reach) {
            part[lane] += part[lane + reach];
            barrier(CLK_LOCAL_MEM_FENCE); // expect: barrier-divergence work-item=1,0,0 count=7
        }
    }
    if (lane == 0) *out = part[0];
}
