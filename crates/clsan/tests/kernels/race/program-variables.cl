// needs: globals
// options: -cl-std=CL3.0
// flags: --checks default,race,uninit
// buffer: out int[4]
// launch: own(out) global=4 local=2
// launch: count(out) global=4 local=2
global int slots[4], total;

kernel void own(global int *out) {
    out[get_global_id(0)] = ++slots[get_global_id(0)];
}

kernel void count(global int *out) {
    total += slots[get_global_id(0)]; // expect: data-race object=total
}
