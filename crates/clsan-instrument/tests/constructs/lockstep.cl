// options:
// options: -cl-std=CL1.1
// options: -cl-std=CL2.0
typedef struct { const int id; float4 values; } Fixed;
typedef struct { int count; global int *items; } List;

Fixed fixed(global const int *in) { Fixed own = {*in, (float4)(1)}; return own; }

void pause(void) { barrier(CLK_LOCAL_MEM_FENCE); }
void pause_too(int count) { if (count) return pause(); }
List passed(List list, read_only image2d_t image, sampler_t sampler) {
    pause();
    list.count += read_imagei(image, sampler, (int2)(0)).x;
    return list;
}

kernel void called(global int *out) {
    local int shared;
    if (out[get_global_id(0)]) pause();
    shared = 1;
}

kernel void k(global int *data, read_only image2d_t image, sampler_t sampler) {
#pragma OPENCL FP_CONTRACT OFF
    constant int table[2] = {1, 2};
    local int tile[4];
    const int own = data[get_global_id(0)], grid[2][2] = {{own, 1}, [1][1] = table[own]};
    char name[] = "name";
    enum { FIRST } first = FIRST;
    struct Inner { int value; } inner = {own}, copy = inner;
    Fixed constant_member = fixed(data);
    global int *const chosen = own ? data : data + 1, *unset;
    List list = passed((List){own, chosen}, image, sampler);
#pragma unroll
    for (int i = 0, j = own; i < j; i++, pause())
#pragma unroll 2
        for (int k = 0; k < own; k++) {
            if (data[k] == 1) goto next;
            if (data[k] == 2) return;
            data[k] = ({ int twice = 2 * k; if (twice > own) break; twice; });
        next:;
        }
    __attribute__((opencl_unroll_hint(2))) while (own > data[0]) pause_too(own);
    if (own) ; else pause();
    switch (passed(list, image, sampler).count) case 1: default: data[1] = 0;
    own ? pause() : (void)0;
    data[passed(list, image, sampler).count] += own ?: passed(list, image, sampler).items[0];
    called(data);
    {
        event_t events[2] = {async_work_group_copy(tile, data, own, 0), 0};
        events[1] = async_work_group_strided_copy(data, tile, 2, 2, events[0]);
        wait_group_events(data[2]++, events);
    }
}
