// buffer: out int[8]
// launch: tiles(out, local[24]) global=8
// result: out = 3 3 3 3 2 2 0 0
kernel void tiles(global int *out, local int *scratch) {
    local int tile[4];
    int i = get_local_id(0);
    tile[i] = 1;    // expect: out-of-bounds mode=write space=local object=tile offset=16 count=4
    scratch[i] = 2; // expect: out-of-bounds mode=write space=local object=scratch offset=24 object-size=24 count=2
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i]       // expect: out-of-bounds mode=read object=tile
             + scratch[i]; // expect: out-of-bounds mode=read object=scratch
}
