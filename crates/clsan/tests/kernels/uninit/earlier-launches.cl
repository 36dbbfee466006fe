// flags: --checks default,race,uninit
// buffer: fresh int[16] unset
// buffer: moved int[16] unset
// buffer: copied int[16] unset
// buffer: out int[16]
// launch: every(fresh, 2) global=8
// launch: move(moved, fresh) global=16
// launch: first(moved, out) global=16
// copy: fresh 0 copied 0 16
// write: copied 1 1
// launch: second(copied, out) global=16
// launch: every(fresh, 1) global=16
// launch: last(fresh, out) global=16
kernel void every(global int *out, int step) {
    out[get_global_id(0) * step] = 1;
}

kernel void move(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0)]; // expect: uninitialized warning object=in offset=4 count=8
}

#define USE(name) kernel void name(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)] > 5; }
USE(first) // expect: uninitialized offset=4 count=8
USE(second) // expect: uninitialized offset=12 count=7
USE(last)
