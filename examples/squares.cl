__kernel void squares(__global int *out, int count) {
    int i = get_global_id(0);
    if (i < count)
        out[i] = i * i;
}
