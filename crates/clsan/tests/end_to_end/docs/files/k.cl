kernel void shift(global int *out, local int *tile, int by) {
    size_t i = get_local_id(0);
    tile[i] = 10 + i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i + by];
}
