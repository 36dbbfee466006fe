// flags: --checks default,race,uninit
// buffer: fresh int[64] unset
// buffer: tail int[32] inside fresh 128
// buffer: copied int[64] = 1
// buffer: out int[64]
// write: fresh 0 8
// fill: fresh 8 8
// map: fresh 16 8
// copy: out 0 fresh 24 6
// write: tail 0 31
// launch: first(fresh, out) global=64
// copy: fresh 28 copied 0 8
// launch: second(copied, out) global=64
// fill: fresh 30 2
// launch: third(tail, out) global=32
// write: fresh 63 1
// launch: last(fresh, out) global=64
#define USE(name) kernel void name(global const int *in, global int *out) { out[get_global_id(0)] = in[get_global_id(0)] > 5; }
USE(first) // expect: uninitialized offset=120 count=3
USE(second) // expect: uninitialized offset=8 count=2
USE(third) // expect: uninitialized offset=124 count=1
USE(last)
