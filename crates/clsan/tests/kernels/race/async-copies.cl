// flags: --checks default,race,uninit
// buffer: in int[64] iota
// buffer: out int[64]
// launch: double_buffered(in, out) global=8 local=8
// launch: too_early(in, out) global=8 local=8
// launch: before_the_copy(out) global=8 local=8
// launch: wrong_event(in, out) global=8 local=8
// launch: groups_overlap(in, out) global=16 local=8
kernel void double_buffered(global const int *in, global int *out) {
    local int tiles[2][8];
    event_t events[2];
    events[0] = async_work_group_copy(tiles[0], in, 8, 0);
    for (int round = 0; round < 4; round++) {
        events[~round & 1] = async_work_group_strided_copy(tiles[~round & 1], in + round, 8, 2, 0);
        wait_group_events(1, &events[round & 1]);
        out[get_local_id(0)] += tiles[round & 1][7 - get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    wait_group_events(1, events);
}

kernel void too_early(global const int *in, global int *out) {
    local int tile[8];
    event_t event = async_work_group_copy(tile, in, 8, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] = tile[get_local_id(0)]; // expect: data-race other=24 says=still_under_way
    wait_group_events(1, &event);
}

kernel void before_the_copy(global int *out) {
    local int tile[8];
    tile[get_local_id(0)] = 1; // expect: data-race other=33 says=start_of_the_copy
    event_t event = async_work_group_copy(out, tile, 8, 0);
    wait_group_events(1, &event);
}

kernel void wrong_event(global const int *in, global int *out) {
    local int first[8], second[8];
    event_t one = async_work_group_copy(first, in, 8, 0);
    event_t two = async_work_group_copy(second, in, 8, 0);
    wait_group_events(1, &two);
    out[get_local_id(0)] = second[0];
    out[get_local_id(0)] += first[0]; // expect: data-race object=first other=39
    wait_group_events(1, &one);
}

kernel void groups_overlap(global const int *in, global int *out) {
    local int tile[8];
    tile[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t event = async_work_group_copy(out + 7 * get_group_id(0), tile, 8, 0); // expect: data-race offset=28
    wait_group_events(1, &event);
}
