// buffer: a int[4]
// buffer: b int[2]
// launch: choose(a, b) global=4
// result: a = 1 0 1 2
kernel void choose(global int *a, global int *b) {
    int i = get_global_id(0);
    (i % 2 ? b : a)[i] = 1; // expect: out-of-bounds object=b offset=12 count=1 work-item=3,0,0
    if (i) return;
    global int *front = a, *back = b;
    for (int round = 0; round < 2; round++) {
        front[3] = 2; // expect: out-of-bounds object=b offset=12
        global int *swap = front;
        front = back;
        back = swap;
    }
    (a = b, a)[2] = 9; // expect: out-of-bounds object=b offset=8
}
