// buffer: in int[8] iota
// launch: fences(in) global=4 local=4
// launch: copies(in) global=4 local=4
kernel void fences(global int *in) {
    barrier(in[get_local_id(0)] ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE); // expect: barrier-divergence
}

kernel void copies(global const int *in) {
    local int tile[4];
    event_t done = async_work_group_copy(tile, in + get_local_id(0), 4, 0); // expect: barrier-divergence
    wait_group_events(1, &done);
}
// except: Intel, its compiler crashes on the original
// except: rusticl, its compiler crashes on the original
