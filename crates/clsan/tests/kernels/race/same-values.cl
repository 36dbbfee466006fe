// flags: --checks default,race,uninit
// buffer: flags int[8]
// buffer: out int[16]
// launch: agree(flags, out) global=16 local=4
// launch: one_differs(flags, 9) global=16 local=4
// result: out = 0*4 1*4 2*4 3*4
kernel void agree(global int *flags, global int *out) {
    local int group;
    if (get_global_id(0) % 2) *(global int4 *)flags = (int4)(1, 2, 3, 4);
    else flags[2] = 3;
    group = get_group_id(0);
    out[get_global_id(0)] = group;
}

kernel void one_differs(global int *flags, int odd) {
    flags[0] = 1 + (get_global_id(0) == odd); // expect: data-race
}
