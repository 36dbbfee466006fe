// flags: --checks default,race,uninit
// buffer: whole int[96] iota
// buffer: head int[64] inside whole 0
// buffer: tail int[64] inside whole 128
// buffer: other int[64]
// launch: next(other, whole) global=32 local=8
// launch: same(whole, whole) global=32 local=8
// launch: same(tail, head) global=32 local=8
// launch: next(whole, whole) global=32 local=8
// launch: far(tail, head) global=8 local=8
kernel void same(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}

kernel void next(global int *out, constant int *in) {
    out[get_global_id(0)] = in[get_global_id(0) + 1]; // expect: data-race
}

kernel void far(global int *out, global const int *in) {
    out[get_global_id(0)] = in[39 - get_global_id(0)]; // expect: data-race
}
