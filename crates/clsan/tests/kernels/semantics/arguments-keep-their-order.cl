// buffer: in int[4] iota
// buffer: out int[1]
// launch: order(in, out)
int next(int *counter) { return (*counter)++; }
global int *take(int *counter, global int *from) { return from + (*counter)++; }
int digits(int tens, global int *ones) { return tens * 10 + *ones; }

kernel void order(global int *in, global int *out) {
    int counter = 1;
    out[0] = digits(next(&counter), take(&counter, in));
}
