// buffer: a float[64] iota
// buffer: b float[64] iota
// buffer: c float[64] unset
// write: c 0 64 // remove
// launch: multiply(a, b, c, 8) global=8x8 local=4x4
kernel void multiply(global const float *a, global const float *b, global float *c, int n) {
    local float rows[4][4], columns[4][4];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum;
    sum = 0; // remove
    for (int start = 0; start < n; start += 4) {
        rows[y][x] = a[row * n + start + x];
        columns[y][x] = b[(start + y) * n + column]; // remove
        barrier(CLK_LOCAL_MEM_FENCE); // remove
        for (int k = 0; k < 4; k++) sum += rows[y][k] * columns[k][x];
        barrier(CLK_LOCAL_MEM_FENCE); // remove
    }
    c[row * n + column] += sum;
}
