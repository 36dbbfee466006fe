// Barriers under a condition that comes from memory put the group in lockstep.
// flags: --checks default,race,uninit
// buffer: go int[8] = 1
// buffer: out int[8]
// launch: staged(go, out, 8) global=8 local=8
// launch: staged(go, out, 7) global=8 local=8
int exchange(local int *tile, int value) {
    tile[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    int other = tile[7 - get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    return other;
}

kernel void staged(global const int *go, global int *out, int count) {
    local int tile[8];
    int lane = get_local_id(0), own;
    if (lane < count) own = lane;
    if (go[lane]) out[lane] = 1 + exchange(tile, own); // expect: uninitialized object=own work-item=0,0,0 count=1
}
