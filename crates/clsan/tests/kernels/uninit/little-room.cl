// flags: --checks uninit --shadow-limit 100
// buffer: out int[64]
// buffer: fresh int[1024] unset
// launch: reads(out, fresh)
// launch: slices(out) global=64 local=4
kernel void reads(global int *out, global int *fresh) { // expect: unchecked at=- says=no_longer_checked
    fresh[*out & 1] = *fresh & 0;
}

kernel void slices(global int *out) { // expect: unchecked says=all_but_the_first_5_work-groups
    local int tile[4];
    out[get_global_id(0)] = tile[get_local_id(0)] + 1; // expect: uninitialized count=20
}
// spirv: a module does not say on which line the local array is declared
