// One-based arrays and end pointers lie outside their object while they are in memory.
// buffer: a int[4] iota
// buffer: b int[4] = 10 20 30 40
// buffer: out int[2]
// launch: ranges(a, b, out, 1)
// result: out = 50 6
typedef struct { global int *begin, *end; } Range;

int sum_backwards(Range *range) {
    int sum = 0;
    while (range->end != range->begin) sum += *--range->end;
    return sum;
}

kernel void ranges(global int *a, global int *b, global int *out, int n) {
    global int *one_based[2] = {a - 1, b - 1};
    out[0] = one_based[n][1] + one_based[n][4];
    Range range = {a, a + 4};
    out[1] = sum_backwards(&range);
}
