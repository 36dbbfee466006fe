// buffer: whole int[136] = 7
// buffer: part int[4] inside whole 512
// launch: fill(part) global=6
// result: whole = 7*128 1*4 7*4
kernel void fill(global int *part) {
    part[(int)get_global_id(0) - 1] = 1; // expect: out-of-bounds object=part offset=-4 object-size=16 count=2
}
