// buffer: out int[100]
// launch: fill(out) global=262144 local=64
// result: out = 1*100
kernel void fill(global int *out) {
    out[get_global_id(0)] = 1; // expect: out-of-bounds offset=400 count=262044 work-item=100,0,0
}
