// options: -cl-opt-disable
// buffer: data int[3] = 1 2 3
// launch: reverse(data) global=4
// result: data = 0 3 2
int get(global const int *from, int at) { return from[at]; } // expect: out-of-bounds mode=read offset=12

kernel void reverse(global int *data) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = get(data, i);
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = tile[3 - i]; // expect: out-of-bounds mode=write offset=12
}
