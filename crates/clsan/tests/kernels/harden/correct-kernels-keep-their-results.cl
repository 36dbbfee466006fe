// flags: --harden
// buffer: out int[16]
// buffer: points float[8] iota
// launch: homes(out, points, 2) global=2
// result: out = 5 7 21 3 4 30 9 2 5 8 6 6 0*4
// result: points = 0 11 2 3 4 15 6 7
typedef struct { char tag; int values[3]; } Item;

int sum(const int *values, int count) {
    int total = 0;
    while (count--) total += *values++;
    return total;
}

Item bumped(Item item, int by) {
    int *first = item.values;
    *first += by;
    return item;
}

kernel void homes(global int *out, global float3 *points, int two) {
    size_t id = get_local_id(0);
    local int shared[2], single;
    single = 9;
    shared[id] = 8 + id;
    points[id].y += 10;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id) return;
    int pair[] = {two, 3}, copy = sum(pair, two), *alias = &copy;
    out[0] = *alias;
    for (int k = 0, *counter = &k; k < 7; ++*counter) out[1] = k + 1;
    Item item = {'a', {1, 2, 3}};
    out[2] = bumped(item, 20).values[two - 2];
    out[3] = item.values[two];
    int4 lanes = (int4)(1, 2, 3, 4);
    out[4] = lanes[two + 1];
    out[5] = 10 + (int[]){10, 20}[two - 1];
    out[6] = min(shared[1], single);
    switch (two) {
        int passed;
    case 2:
        passed = 5;
        out[7] = passed / two;
        out[8] = passed % (two + 4);
    }
    union { uint word; uchar bytes[4]; } pun = {0x0800};
    out[9] = pun.bytes[1];
    global int *last = out + 10, **way = &last;
    struct { global int *next; } holder = {out + 11}, *held = &holder;
    **way = *held->next = 6;
}
