// buffer: in int[4] = 1 2 3 4
// buffer: out int[4]
// launch: neighbours(in, out) global=4
// result: out = 2 4 6 3
kernel void neighbours(global const int *in, global int *out) {
    int i = get_global_id(0);
    int left = in[i - 1];  // expect: out-of-bounds mode=read space=global object=in offset=-4 size=4 object-size=16 count=1 work-item=0,0,0 column=16
    int right = in[i + 1]; // expect: out-of-bounds mode=read object=in offset=16 count=1 work-item=3,0,0 kernel=neighbours
    out[i] = left + right;
}
