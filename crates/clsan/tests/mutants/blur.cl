// buffer: in float[40] iota
// buffer: out float[32] unset
// launch: blur(in, out) global=16 local=8
typedef struct { float sum; int count; } Mean;

kernel void blur(global const float *in, global float *out) {
    local float window[10], result[8];
    int lane = get_local_id(0), start = get_group_id(0) * 8;
    float weights[3];
    Mean mean;
    float4 spare;
    weights[0] = weights[1] = 1;
    weights[2] = 1; // remove
    mean.sum = 0;
    mean.count = 0; // remove
    spare.xyz = 1;
    spare.w = 0; // remove
    event_t event = async_work_group_copy(window, in + start, 8, 0);
    if (lane < 2) window[8 + lane] = in[start + 8 + lane]; // remove
    wait_group_events(1, &event);
    barrier(CLK_LOCAL_MEM_FENCE); // remove, differs: Oclgrind takes the wait for a barrier, though it orders only the copy
    for (int k = 0; k < 3; k++) mean.sum += weights[k] * window[lane + k], mean.count++;
    result[lane] = mean.sum / mean.count * (spare * 2).y;
    barrier(CLK_LOCAL_MEM_FENCE); // remove
    event = async_work_group_copy(out + start, result, 8, 0);
    wait_group_events(1, &event);
}
