// buffer: tables int[16]
// launch: reach(tables, 5)
typedef struct { int grid[2][2], row[2], rest[10]; } Tables;

kernel void reach(global Tables *tables, int n) {
    tables->grid[1][n] = 1; // expect: out-of-bounds warning object=grid offset=28
    global int *first = &tables->row[0];
    first[n] = 2; // expect: out-of-bounds warning object=row offset=20
}
