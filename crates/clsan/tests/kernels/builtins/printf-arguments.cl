// buffer: data int[2] = 4 5
// launch: show(data, 2)
// result: printed = 5 0 text
kernel void show(global const int *data, int n) {
    printf("printed = %d %d %s\n", data[n - 1], data[n], "text"); // expect: out-of-bounds object=data offset=8
}
