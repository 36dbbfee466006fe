// flags: --checks race --uniform-writes
// buffer: flag int[1]
// launch: agree(flag) global=4
kernel void agree(global int *flag) {
    *flag = 1; // expect: data-race
}
