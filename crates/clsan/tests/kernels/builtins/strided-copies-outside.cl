// buffer: in int[6] = 1 2 3 4 5 6
// buffer: whole int[8] = 7
// buffer: part int[4] inside whole 0
// launch: copy(in, part, 3) global=4 local=4
// result: whole = 1 7 4 7 7 7 7 7
kernel void copy(global const int *in, global int *part, int n) {
    local int tile[3];
    event_t done = async_work_group_strided_copy(tile, in, n, 3, 0); // expect: out-of-bounds mode=read object=in offset=24
    wait_group_events(1, &done);
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_strided_copy(part, tile, n, 2, 0); // expect: out-of-bounds mode=write object=part offset=16
    wait_group_events(1, &done);
}
