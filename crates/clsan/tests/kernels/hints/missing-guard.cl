// buffer: hundred int[100]
// buffer: pairs int[200]
// buffer: whole int[128]
// buffer: short_by_groups int[64]
// buffer: grid int[60]
// buffer: strided int[96]
// image: picture 2d 10x6
// launch: line(hundred, pairs, whole, short_by_groups, 100) global=128 local=32
// launch: several(strided, pairs) global=64 local=64
// launch: plane(grid, picture, 10) global=12x8 local=4x4
kernel void line(global int *hundred, global int *pairs, global int *whole, global int *short_by_groups, int n) {
    int i = get_global_id(0);
    hundred[i] = 1;             // expect: out-of-bounds hint=missing-guard
    pairs[2 * i + 1] = 1;       // expect: out-of-bounds hint=missing-guard
    if (i <= n) hundred[i] = 2; // expect: out-of-bounds hint=off-by-one
    whole[i + 5] = 1;           // expect: out-of-bounds hint=none
    short_by_groups[i] = 1;     // expect: out-of-bounds hint=none
}

kernel void plane(global int *grid, write_only image2d_t picture, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    grid[y * width + x] = 1;                               // expect: out-of-bounds hint=missing-guard
    write_imagef(picture, (int2)(x, y), 1);                // expect: out-of-bounds hint=missing-guard
    if (x < width && y < 6) grid[(y + 1) * width + x] = 1; // expect: out-of-bounds hint=none
    write_imagef(picture, (int2)(2 * x, 0), 1);            // expect: out-of-bounds hint=none
}

kernel void several(global int *strided, global int *pairs) {
    int i = get_global_id(0);
    for (int k = 0; k < 2; k++)
        strided[i + 64 * k] = 1; // expect: out-of-bounds hint=none
    for (int k = 0; k < 4; k++)
        pairs[4 * i + k] = 1;    // expect: out-of-bounds hint=missing-guard
}
