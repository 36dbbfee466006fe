// Both work-items are named, in any number of dimensions and whichever runs first.
// flags: --checks default,race,uninit
// buffer: cell int[1]
// buffer: out int[64]
// launch: pair(cell, out) global=4x6x2 local=2x3x1 offset=10x20x30
// launch: reread(cell, out) global=2 local=1
// launch: last_wins(cell) global=2 local=1
kernel void pair(global int *cell, global int *out) {
    int3 id = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    if (all(id == (int3)(13, 24, 31))) *cell = 1; // expect: data-race work-item=13,24,31 other=11 other-item=11,22,30 says=different_work-groups
    if (all(id == (int3)(11, 22, 30))) *out = *cell;
}

kernel void reread(global int *cell, global int *out) {
    if (get_group_id(0) == 0) *cell = 7; // expect: data-race work-item=0,0,0 other-item=1,0,0
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_group_id(0)] = *cell;
}

kernel void last_wins(global int *cell) {
    *cell = get_group_id(0); // expect: data-race mode=write offset=0 size=4
}
