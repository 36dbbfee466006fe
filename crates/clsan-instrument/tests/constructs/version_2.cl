// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
typedef struct Link { struct Link *next; int value; } Link;
global int counters[4], *global cursor = counters;
int implicit[2];
global atomic_int total = ATOMIC_VAR_INIT(0);
int sum(const int *p, int n) { return n ? p[n] : *p; } // checked
int *same(generic int *p) { return p; }
int count(int i) { static int calls[2], *first = calls; return calls[i]++ + first[i]; } // checked

kernel void generic_pointers(global int *g, local int *l, global Link *list, int i) {
    int own[2] = {0};
    int *p = i ? g : i > 1 ? (int *)l : own, *all[] = {g, l, own, counters};
    *same(p) = sum(g, i) + sum(l, i) + sum(own, i) + all[i][i] + cursor[i] + implicit[i] + count(i); // checked
    *to_global(p) = *to_local(p) + *to_private(p) + *(global int *)p + get_fence(p); // checked
    for (Link *at = list; at; at = at->next) at->value++; // checked
    vstore2(vload2(i, p), 0, p); // checked
    cursor = g;
}

kernel void atomics(global atomic_int *g, local atomic_float *l, global atomic_flag *flags, global int *expected, int i) {
    int own = 0;
    atomic_init(g + i, 1); // checked
    atomic_store_explicit(l + i, atomic_load(l), memory_order_relaxed, memory_scope_work_group); // checked
    own = atomic_fetch_add(&total, 1) + atomic_exchange_explicit(&g[i], own, i ? memory_order_relaxed : memory_order_seq_cst); // checked
    while (!atomic_compare_exchange_weak(g, &own, 1)) {} // checked
    atomic_compare_exchange_strong_explicit(g, expected + i, 1, memory_order_relaxed, memory_order_relaxed); // checked
    if (atomic_flag_test_and_set(flags + i)) atomic_flag_clear(flags); // checked
}

void forward(read_only pipe int from, global int *to) { read_pipe(from, to); } // checked

kernel void pipes(read_only pipe int in, write_only pipe float4 out, global int *g, global float4 *v, int i) {
    forward(in, g + i);
    reserve_id_t ids[2];
    ids[i] = reserve_write_pipe(out, 2); // checked
    if (is_valid_reserve_id(ids[i])) write_pipe(out, ids[i], 0, v + i); // checked
    commit_write_pipe(out, ids[0]);
}

kernel void events(global ulong *times, global uint *g, int i) {
    clk_event_t list[2], done;
    size_t sizes[3] = {1, 1, 1};
    enqueue_marker(get_default_queue(), i, list, &done); // checked
    enqueue_marker(get_default_queue(), 0, NULL, list + i); // checked
    capture_event_profiling_info(list[i], CLK_PROFILING_COMMAND_EXEC_TIME, times + i); // checked
    ndrange_t ranges[2] = {ndrange_2D(sizes + i), ndrange_3D(sizes, sizes)}; // checked
    ranges[i] = ndrange_1D(1); // checked
    g[i] = work_group_reduce_add(g[0]) + sub_group_broadcast(g[1], 0); // checked
}
