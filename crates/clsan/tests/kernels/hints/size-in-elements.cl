// buffer: out uchar[48]
// buffer: bins uchar[20]
// buffer: order int[48] iota
// buffer: third int[16]
// buffer: halved int[24]
// buffer: tight uchar[96]
// buffer: bytes uchar[47]
// buffer: eight int[8]
// launch: ahead(eight, 8) global=32 local=32
// launch: sized(out, bins, order, third, halved, tight, bytes, local[16], 20) global=48 local=16
kernel void sized(global int *out, global int *bins, global const int *order, global int *third, global int *halved,
                  global float *tight, global uchar *bytes, local int *tile, int bin_count) {
    int i = get_global_id(0);
    out[i] = 1;                       // expect: out-of-bounds hint=size-in-elements
    tile[get_local_id(0)] = 1;        // expect: out-of-bounds hint=size-in-elements
    vstore2((float2)1, i, tight);     // expect: out-of-bounds hint=size-in-elements
    if (i < 20) bins[order[i]] = 1;   // expect: out-of-bounds hint=size-in-elements
    third[i] = 1;                     // expect: out-of-bounds hint=none
    halved[i] = 1;                    // expect: out-of-bounds hint=none
    bytes[2 * i] = 1;                 // expect: out-of-bounds hint=none
}

kernel void ahead(global int *eight, int n) {
    int i = get_global_id(0);
    if (i < n) eight[i + 2] = 1; // expect: out-of-bounds hint=none
}
