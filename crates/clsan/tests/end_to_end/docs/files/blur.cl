__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void blur(global float *image) {
    local float tile[16 + 2 * RADIUS][16 + 2 * RADIUS];
    tile[get_local_id(1)][get_local_id(0)] = *image;
    barrier(CLK_LOCAL_MEM_FENCE);
    *image = tile[1][1];
}
