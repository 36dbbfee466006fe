// options: -cl-std=CL1.0
// options: -cl-std=CL1.2
// options: -cl-std=CL2.0
// options: -cl-std=CL3.0 -Xclang -cl-ext=-all,+__opencl_c_images
typedef global int *GlobalPointer;
typedef local float LocalFloat;
constant sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
void takes(int *unqualified, private int *named, __constant char *text, int global *after);

__kernel void spaces(GlobalPointer g, LocalFloat *l, constant int c[], __read_only image2d_t in) {
    int own = 0, array[2];
    local int shared, tile[2][2];
    constant int fixed = 1;
    global int *private pointer = g, *local exchanged;
    local int (*row)[2] = tile;
    takes(&own, array, "text", g);
    exchanged = (global int *)(global char *)g;
    l = (local float *)&shared, c = &fixed, g = 0, l = (void *)0;
}
