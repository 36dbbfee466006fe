// needs: generic
// options: -cl-std=CL3.0
// buffer: in int[4] iota
// buffer: out int[4]
// launch: whole(in, out) global=4 local=4
// launch: part(in) global=4 local=4
// result: out = 8 8 8 8
kernel void whole(global const int *in, global int *out) {
    int own = in[get_local_id(0)];
    if (own >= 0) out[own] = work_group_reduce_add(own) + work_group_broadcast(own, 2 + own / 4);
}

kernel void part(global int *in) {
    int own = in[get_local_id(0)];
    if (own > 0) own = work_group_reduce_add(own); // expect: barrier-divergence work-item=0,0,0 count=1
    in[get_local_id(0)] = work_group_broadcast(own, get_local_id(0)); // expect: barrier-divergence
}
