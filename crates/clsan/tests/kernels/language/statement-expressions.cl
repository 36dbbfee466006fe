// buffer: a int[2] = 3 4
// buffer: b int[3]
// launch: gnu(a, b, 2)
// result: b = 4 3 7
#define MAX(x, y) ({ __typeof__((x) + 0) first = (x), second = (y); first > second ? first : second; })

kernel void gnu(global int *a, global int *b, int n) {
    b[0] = MAX(a[0], a[1]);
    b[1] = MAX(a[0], a[n]); // expect: out-of-bounds object=a offset=8
    ({ global int *chosen = n ? b : a; chosen; })[n] = (n - 2) ?: 7;
    ({ global int *chosen = n ? a : b; chosen; })[n] = 9; // expect: out-of-bounds object=a offset=8
}
