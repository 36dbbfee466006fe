// flags: --checks default,race,uninit
// buffer: in int[32] iota
// buffer: out int[32]
// launch: reverse(in, out) global=8 local=8
// launch: tiles(in, out, 3) global=8 local=8
// launch: wrong_fence(in, out) global=4 local=4
// launch: no_fence(out) global=4 local=4
// launch: in_step(local[64], out) global=16 local=16
kernel void reverse(global const int *in, global int *out) {
    local int tile[8];
    size_t lane = get_local_id(0);
    tile[lane] = in[lane]; // expect: data-race object=tile space=local other=13 says=no_barrier_with_CLK_LOCAL
    out[lane] = tile[7 - lane] + 1;
}

kernel void tiles(global const int *in, global int *out, int count) {
    local int tile[8];
    size_t lane = get_local_id(0);
    for (int round = 0; round < count; round++) {
        tile[lane] = in[8 * round + lane]; // expect: data-race other=22
        barrier(CLK_LOCAL_MEM_FENCE);
        out[lane] += tile[7 - lane];
    }
}

kernel void wrong_fence(global int *mail, global int *out) {
    size_t lane = get_local_id(0);
    mail[lane] = 1 + lane; // expect: data-race space=global other=30 says=lacks_CLK_GLOBAL_MEM_FENCE
    barrier(CLK_LOCAL_MEM_FENCE);
    out[lane] = mail[3 - lane];
}

kernel void no_fence(global int *out) {
    local int first;
    if (get_local_id(0) == 2) first = 5; // expect: data-race work-item=2,0,0 says=lacks_CLK_LOCAL_MEM_FENCE
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_local_id(0)] = first;
}

kernel void in_step(volatile local int *part, global int *out) {
    size_t lane = get_local_id(0);
    part[lane] = lane;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 8; reach > 0; reach /= 2)
        if (lane < reach) part[lane] += part[lane + reach]; // expect: data-race object=part
    if (lane == 0) out[0] = part[0];
}
