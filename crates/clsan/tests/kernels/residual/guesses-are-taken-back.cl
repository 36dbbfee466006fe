// Row 1 is empty. Row 2 has two bad columns, of which the first is reported, and both give zero.
// buffer: rows int[5] = 0 3 3 7 9
// buffer: cols int[8] = 0 3 1 2 4 -9 3 1
// buffer: x int[4] = 1 10 100 1000
// buffer: sums int[4]
// buffer: rounds int[4]
// launch: gather(rows, cols, x, sums, rounds) global=4
// result: sums = 1016 5 1105 16
// result: rounds = 3 0 4 2
kernel void gather(global const int *rows, global const int *cols, global const int *x, global int *sums,
                   global int *rounds) {
    int row = get_global_id(0), k;
    struct { int2 sum; } total = {(int2)(5, 0)};
    global const int *end = cols;
    for (k = rows[row]; k < rows[row + 1]; k++) {
        int column = cols[k]; // expect: out-of-bounds object=cols offset=32 work-item=3,0,0 count=1
        total.sum.x += x[column]; // expect: out-of-bounds object=x offset=16 work-item=2,0,0 count=1
        end++;
    }
    sums[row] = total.sum.x;
    rounds[row] = k - rows[row] == end - cols ? end - cols : -1;
}
