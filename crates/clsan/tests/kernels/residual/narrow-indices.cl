// An index of 32 bits or fewer is compared as it is, with its sign.
// buffer: in int[7] iota
// buffer: at int[4] = 6 7 -1 -2147483648
// buffer: out int[4]
// launch: narrow(in, in, at, out) global=4
// result: out = 25 0 0 1
kernel void narrow(global const int *in, global const int2 *pairs, global const int *at, global int *out) {
    int id = get_global_id(0), i = at[id], sum = 0;
    sum += in[i]; // expect: out-of-bounds offset=28 work-item=1,0,0 count=3
    if (id != 1) sum += in[(uint)i]; // expect: out-of-bounds offset=17179869180 work-item=2,0,0 count=2
    if (id != 1) sum += in[(char)i]; // expect: out-of-bounds offset=-4 work-item=2,0,0 count=1
    if (id == 3) sum += in[i] + 1; // expect: out-of-bounds offset=-8589934592
    if (id == 0) sum += pairs[i / 2].x; // expect: out-of-bounds offset=24 size=8
    global const int *second = in + 2;
    if (id == 0) sum += second[i - 7];
    out[id] = sum;
}
