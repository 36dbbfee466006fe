// needs: generic
// options: -cl-std=CL3.0
// flags: --checks default,race,uninit
// buffer: parts int[4]
// buffer: arrived int[2]
// buffer: out int[4]
// launch: acquired(parts, arrived, out) global=4 local=1
// launch: relaxed(parts, arrived, out) global=4 local=1
kernel void acquired(global int *parts, global atomic_int *arrived, global int *out) {
    parts[get_group_id(0)] = 1;
    if (atomic_fetch_add_explicit(arrived, 1, memory_order_acq_rel, memory_scope_device) == 3)
        for (int k = 0; k < 4; k++) *out += parts[k]; // expect: unchecked says=acquire_and_release
}

void put(int *place) {
    *place = 1; // expect: data-race object=parts other=22
}

kernel void relaxed(global int *parts, global atomic_int *arrived, global int *out) {
    put(parts + get_group_id(0));
    if (atomic_fetch_add_explicit(arrived + 1, 1, memory_order_relaxed, memory_scope_device) == 3)
        for (int k = 0; k < 4; k++) *out += parts[k];
}
