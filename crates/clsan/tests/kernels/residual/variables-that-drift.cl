// Work-item 0 exactly fills each range, and work-item 1 goes one round further.
// buffer: all int[96] iota
// buffer: in int[8] inside all 128
// buffer: counts int[2] = 4 5
// buffer: out int[12]
// launch: drift(in, counts, out) global=2
// result: out = 150 140 144 150 69 284 150 140 144 150 69 284
kernel void drift(global const int *in, global const int *counts, global int *out) {
    int count = counts[get_global_id(0)], at = 0, k = 0;
    global const int *p = in + 4;
    out += 6 * get_global_id(0);
    for (int k = 0; k < count; k++) out[0] += *p++; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    for (int k = 3 * count; k > 0; k -= 3, at += 2) out[1] += in[at]; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    at = -1;
    for (int k = 0; k < count; k++) {
        at += 2;
        out[2] += in[at]; // expect: out-of-bounds offset=36 work-item=1,0,0 count=1
    }
    while (k < count) {
        k++;
        out[3] += in[k + 3]; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    }
    // These move more often than their loops' counters do.
    at = 0, k = 0;
    while (k < 1) {
        out[4] += in[at * 5]; // expect: out-of-bounds offset=40 count=2
        if (at++ < 2) continue;
        k++;
    }
    at = 0;
    for (int k = 0; k < count; k++) {
        for (int j = 0; j < 2; j++) out[5] += in[at++]; // expect: out-of-bounds offset=32 work-item=1,0,0 count=1
    }
}
