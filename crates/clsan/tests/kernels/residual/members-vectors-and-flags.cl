// Whatever else a check looks for, the test before a loop must look for too.
// buffer: words int[11] iota
// buffer: fixed int[4] read-only
// buffer: n int[1] = 3
// buffer: out int[6]
// launch: kinds(words, words, words, n, out)
// launch: flags(fixed, n)
// result: out = 3 5 10 18 33554432 3
typedef struct { int pair[2], rest[2]; } Record;

int total(global const int *first, int n) {
    int sum = 0;
    for (int k = 0; k < n; k++) sum += first[k]; // expect: out-of-bounds warning object=pair offset=8
    return sum;
}

kernel void kinds(global Record *records, global int *words, global char *bytes, global const int *limit,
                  global int *out) {
    int n = *limit;
    for (int k = 0; k < n; k++) out[0] += records->pair[k]; // expect: out-of-bounds warning object=pair offset=8
    for (int k = 0; k < n; k++) {
        out[1] += records[k].rest[0] - records[k].pair[1];
        out[1] += records[k].rest[1] > 0 ? 1 : 0; // expect: out-of-bounds object=records offset=44
    }
    for (int k = 2; k < n; k++) out[2] += vload4(k, words).z; // expect: out-of-bounds object=words offset=32 size=16
    for (int k = 0; k < n; k++) out[3] += vload3(k, words + 2).y;
    for (int k = 2; k < n; k++) out[4] += ((global int *)(bytes + n - 2))[k - 1]; // expect: misaligned offset=5
    out[5] = total(records->pair, n);
    for (int k = 0; k < n; k++) atomic_add(&words[9 + k], 0); // expect: out-of-bounds object=words offset=44
}

kernel void flags(global int *fixed, global const int *limit) {
    int n = *limit;
    for (int k = 0; k < n; k++) fixed[k] = fixed[k] * 2; // expect: access-violation mode=write offset=0
}
