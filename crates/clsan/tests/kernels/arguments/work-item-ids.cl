// The lowest faulty work-item is named, and its global id includes the offset.
// buffer: out int[20]
// launch: grid(out) global=4x4x2 local=2x2x1 offset=10x20x30
kernel void grid(global int *out) {
    size_t x = get_global_id(0) - 10, y = get_global_id(1) - 20, z = get_global_id(2) - 30;
    out[z * 17 + y * 4 + x] = 1; // expect: out-of-bounds offset=80 count=13 work-item=13,20,31 local-id=1,0,0 group=1,0,1
}
