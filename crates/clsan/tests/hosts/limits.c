// A correct program for faulty_driver.c to get in the way of. Its arguments take 32 bytes.
#include "host.h"

static void add_twice(void) {
    const char *source = "kernel void add(global int *sum, global int *a, global int *b, global int *c) {\n"
                         "    size_t i = get_global_id(0);\n"
                         "    sum[a[i] + i] += b[i] + c[i] + 1;\n"
                         "}\n";
    cl_kernel kernel = kernel_of(build(source, ""), "add");
    cl_mem sum = make_buffer(LENGTH);
    SET(kernel, 0, sum);
    for (cl_uint i = 1; i < 4; i++) SET(kernel, i, make_buffer(LENGTH));
    // The sum shows a launch that was dropped, or that ran twice.
    launch(kernel, LENGTH);
    launch(kernel, LENGTH);
    printf("%d\n", peek(sum, LENGTH - 1));
}

MAIN(SCENARIO(add_twice))
