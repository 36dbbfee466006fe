// One line is reached with several objects, and the finding names the one that was overrun.
// buffer: large int[8]
// buffer: small int[2]
// launch: call(large, small, 4)
// result: large = 0 0 0 0 1 0 0 0
void put(global int *to, int at);
void forward(global int *to, int at) { put(to + 1, at - 1); }
void put(global int *to, int at) { to[at] = 1; } // expect: out-of-bounds object=small offset=16 kernel=call

void clear(int values[], int n) {
    while (n--) *values++ = 0; // expect: out-of-bounds space=private object=own offset=12
}

kernel void call(global int *large, global int *small, int n) {
    int own[3];
    forward(large, n);
    forward(small, n);
    clear(own, n);
}
