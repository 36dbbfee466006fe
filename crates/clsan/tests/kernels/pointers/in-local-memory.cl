// One work-item stores the pointers and the others follow them.
// buffer: data int[3]
// launch: share(data) global=4
// result: data = 1 1 1
kernel void share(global int *data) {
    local struct { global int *data; local int *tile; } shared;
    local int tile[2];
    int i = get_local_id(0);
    if (i == 0) shared.data = data, shared.tile = tile;
    barrier(CLK_LOCAL_MEM_FENCE);
    shared.data[i] = 1; // expect: out-of-bounds object=data offset=12 count=1
    shared.tile[i] = 1; // expect: out-of-bounds object=tile offset=8 count=2
}
