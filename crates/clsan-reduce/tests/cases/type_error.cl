// keeps: missing
kernel void k(global int *out) {
    int i = get_global_id(0);
    out[i] = 2 * missing + i;
}
// becomes
kernel void k() {
    missing;
}
