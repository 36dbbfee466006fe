// The last group to arrive adds up what the others left, which fences and an atomic may well order.
// flags: --checks default,race,uninit
// buffer: parts int[4]
// buffer: arrived int[1]
// buffer: out int[4]
// launch: last_adds(parts, arrived, out) global=4 local=1
// launch: fence_alone(parts, out) global=4 local=4
kernel void last_adds(global int *parts, global int *arrived, global int *out) {
    parts[get_group_id(0)] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(arrived) == 3)
        for (int k = 0; k < 4; k++) *out += parts[k]; // expect: unchecked says=acquire_and_release
}

kernel void fence_alone(global int *parts, global int *out) {
    parts[get_local_id(0)] = 2; // expect: data-race
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[get_local_id(0)] = parts[3 - get_local_id(0)];
}
