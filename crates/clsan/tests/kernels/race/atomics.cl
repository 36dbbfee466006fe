// flags: --checks default,race,uninit
// buffer: count int[2]
// buffer: sum float[1]
// launch: only_atomics(count, sum) global=32 local=8
// launch: reset_meanwhile(count) global=8 local=8
// launch: peek(count) global=8 local=8
void add(volatile global float *target, float amount) {
    uint guess, seen = as_uint(*target);
    do {
        guess = seen;
        seen = atomic_cmpxchg((volatile global uint *)target, guess, as_uint(as_float(guess) + amount));
    } while (seen != guess);
}

kernel void only_atomics(global int *count, global float *sum) {
    local int own;
    if (get_local_id(0) == 0) own = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&own);
    add(sum, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 1) atomic_add(count, own);
}

kernel void reset_meanwhile(global int *count) {
    if (get_local_id(0) == 3) count[1] = 0; // expect: data-race other=27 says=atomic_update
    else atomic_inc(count + 1);
}

kernel void peek(global int *best) {
    int own = 100 + get_global_id(0);
    if (own > *best)
        atomic_max(best, own); // expect: data-race other=32
}
