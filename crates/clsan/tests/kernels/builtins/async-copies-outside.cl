// Each is reported once for a group, and the elements inside are still copied.
// buffer: in int[6] = 1 2 3 4 5 6
// buffer: whole int[8] = 7
// buffer: part int[3] inside whole 0
// buffer: out int[4]
// launch: copy(in, part, out, 4) global=4
// result: out = 5 6 0 0
// result: whole = 1 2 3 7 7 7 7 7
kernel void copy(global const int *in, global int *part, global int *out, int n) {
    local int tile[4], tail[4];
    event_t done = async_work_group_copy(tile, in, n + 1, 0); // expect: out-of-bounds mode=write object=tile count=1
    done = async_work_group_copy(tail, in + 4, n, done);      // expect: out-of-bounds mode=read object=in count=1
    wait_group_events(1, &done);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tail[get_local_id(0)];
    done = async_work_group_copy(part, tile, n, 0);           // expect: out-of-bounds mode=write object=part count=1
    wait_group_events(1, &done);
}
