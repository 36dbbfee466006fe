// buffer: in int[32] iota
// buffer: out int[2]
// launch: reduce(in, out, 27) global=32 local=16
kernel void reduce(global const int *in, global int *out, int count) {
    local int part[16];
    int lane = get_local_id(0), own;
    own = 0; // remove
    if (get_global_id(0) < count) own = in[get_global_id(0)];
    part[lane] = own; // remove
    barrier(CLK_LOCAL_MEM_FENCE); // remove
    for (int reach = 8; reach > 0; reach /= 2) {
        if (lane < reach) part[lane] += part[lane + reach];
        barrier(CLK_LOCAL_MEM_FENCE); // remove
    }
    barrier(CLK_LOCAL_MEM_FENCE); // remove
    if (lane == 0) out[get_group_id(0)] = part[0];
}
