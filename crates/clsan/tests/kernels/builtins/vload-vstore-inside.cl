// Three lanes are packed, and only the element's alignment is needed.
// buffer: in float[9] iota
// buffer: out float[9]
// buffer: bytes uchar[17] iota
// launch: packed(in, out, bytes) global=3
// result: out = 6 7 8 3 4 5 0 1 2
kernel void packed(global const float *in, global float *out, global uchar *bytes) {
    size_t i = get_global_id(0);
    vstore3(vload3(i, in), 2 - i, out);
    if (i == 0) vstore16(vload16(0, bytes + 1).sfedcba9876543210, 0, bytes + 1);
}
