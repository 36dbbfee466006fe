// buffer: a int[4]
// buffer: b int[2]
// launch: stored(a, b, 2)
// result: a = 0 0 1 2
// result: b = 0 3
typedef struct { global int *data; int length; } Slice;

void set_last(Slice slice) { slice.data[slice.length - 1] = 2; }
void set_end(const Slice *slice) { slice->data[slice->length] = 9; } // expect: out-of-bounds object=a offset=16

kernel void stored(global int *a, global int *b, int n) {
    Slice slice = {a, 4};
    slice.data[n] = 1;
    set_last(slice);
    set_end(&slice);
    global int *both[2] = {a, b};
    both[n - 1][1] = 3;
    both[n - 1][n] = 9; // expect: out-of-bounds object=b offset=8
}
