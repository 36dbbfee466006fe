// Work-item 0 exactly fills each range, and work-item 1 goes one element further.
// buffer: all int[96] iota
// buffer: in int[8] inside all 128
// buffer: ends int[2] = 8 9
// buffer: out int[12]
// launch: ranges(in, ends, out) global=2
// result: out = 284 284 284 140 75 114 284 284 284 140 71 114
kernel void ranges(global const int *in, global const int *ends, global int *out) {
    int end = ends[get_global_id(0)];
    out += 6 * get_global_id(0);
    for (int k = 0; k < end; k++) out[0] += in[k]; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    for (int k = 7; k >= 8 - end; k--) out[1] += in[k]; // expect: out-of-bounds offset=-4 work-item=1,0,0 count=1
    for (uint k = 1; k <= end; k++) out[2] += in[8 - (long)k]; // expect: out-of-bounds offset=-4 work-item=1,0,0 count=1
    for (size_t k = 0; end > k; k += 2) out[3] += in[k]; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    for (int k = end - 1; k > 1; k -= 3) out[4] += in[k]; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    for (int k = 0; k < end; k++) {
        global const int *last = in + k;
        if (k > 4) out[5] += *last; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    }
}
