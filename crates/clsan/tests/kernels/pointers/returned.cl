// buffer: a int[4]
// buffer: b int[2]
// launch: rows(a, b, 1)
// result: a = 0 0 1 2
// result: b = 0 0
global int *row(global int *matrix, int index) { return matrix + 2 * index; }

global int *pick(global int *first, global int *second, int which) {
    if (which) return second;
    return first;
}

kernel void rows(global int *a, global int *b, int n) {
    *row(a, n) = 1;
    row(pick(a, b, !n), n)[1] = 2;
    *row(a, n + 1) = 9;         // expect: out-of-bounds object=a offset=16
    *row(pick(a, b, n), n) = 9; // expect: out-of-bounds object=b offset=8
}
