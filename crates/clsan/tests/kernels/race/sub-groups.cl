// needs: subgroups
// options: -cl-std=CL3.0
// flags: --checks default,race,uninit
// buffer: out int[8]
// launch: neighbours(out) global=2 local=2
kernel void neighbours(global int *out) {
    local int tile[2];
    tile[get_local_id(0)] = 1 + get_local_id(0);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[get_local_id(0) ^ (get_sub_group_size() > 1)]; // expect: unchecked says=sub-group_barrier
}
