// needs: globals
// options: -cl-std=CL3.0
// buffer: out int[4]
// launch: record(5) global=4
// launch: recall(out) global=4
// result: out = 12 12 12 0
global int history[3];
global int canary = 7;

kernel void record(int value) {
    history[get_global_id(0)] = value; // expect: out-of-bounds space=global object=history offset=12 kernel=record
}

kernel void recall(global int *out) {
    size_t i = get_global_id(0);
    if (i < 3) out[i] = history[i] + canary;
}
