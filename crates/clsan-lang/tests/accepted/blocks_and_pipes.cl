// options: -cl-std=CL2.0
typedef int (^Transform)(int);
int (^const doubled)(int) = ^(int x) { return 2 * x; };
typedef struct { int a; } Packet;

kernel void blocks(global int *p, queue_t queue) {
    Transform add = ^int(int x) { return x + *p; };
    void (^child)(void) = ^{ p[get_global_id(0)] = 0; };
    *p = add(1) + doubled(2) + ^{ return 3; }() + get_kernel_work_group_size(child);
    clk_event_t event = CLK_NULL_EVENT;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 0, NULL, &event, child);
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^(local void *l) { }, 4u);
    if (event != CLK_NULL_EVENT) release_event(event);
}

kernel void pipes(read_only pipe Packet in, write_only pipe unsigned int out, pipe float4 plain) {
    Packet packet;
    reserve_id_t id = work_group_reserve_read_pipe(in, 1);
    if (read_pipe(in, id, 0, &packet) == 0) work_group_commit_read_pipe(in, id);
    uint count = get_pipe_num_packets(out);
    write_pipe(out, &count);
}
