// Memory that is more than one buffer in one argument.
#include "host.h"

static cl_int *allocate_zeros(size_t length) {
    cl_int *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, length * sizeof *memory, 0);
    REQUIRE(memory);
    cl_int zero = 0;
    CHECK(clEnqueueSVMMemFill(queue, memory, &zero, sizeof zero, length * sizeof zero, 0, NULL, NULL));
    return memory;
}

static void copy(void *to, const void *from, size_t size) {
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, NULL, NULL));
}

static void print_shared(const cl_int *memory) {
    cl_int values[LENGTH];
    copy(values, memory, sizeof values);
    printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}

static void launch_from_the_middle(size_t work_items) {
    const char *source = "kernel void fill(global int *middle) { middle[(int)get_global_id(0) - 2] = 1; }";
    cl_kernel kernel = kernel_of(build(source, ""), "fill");
    cl_int *memory = allocate_zeros(LENGTH);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, memory + 2));
    launch(kernel, work_items);
    print_shared(memory);
}

static void interior_pointer(void) {
    launch_from_the_middle(LENGTH);
}

static void interior_pointer_overrun(void) {
    launch_from_the_middle(LENGTH + 1);
}

// A kernel that reaches `target` only through a pointer in its argument.
static cl_kernel follower_of(cl_int *target) {
    const char *source = "typedef struct { global int *data; } Link;\n"
                         "kernel void follow(global Link *link) { link->data[get_global_id(0)] = 1; }\n";
    cl_kernel kernel = kernel_of(build(source, ""), "follow");
    void *link = allocate_zeros(LENGTH);
    copy(link, &target, sizeof target);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, link));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
    return kernel;
}

// The table of allocations must be searched, so there are many.
static void stored_pointer(void) {
    cl_int *allocations[50];
    for (size_t i = 0; i < 50; i++) allocations[i] = allocate_zeros(i == 20 ? LENGTH : 100);
    cl_kernel kernel = follower_of(allocations[20]);
    launch(kernel, LENGTH);
    launch(kernel, LENGTH + 1);
    print_shared(allocations[20]);
}

static void argument_freed(void) {
    cl_kernel kernel = fill_kernel();
    cl_int *memory = allocate_zeros(LENGTH);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, memory));
    launch(kernel, LENGTH);
    clSVMFree(context, memory);
    launch(kernel, LENGTH);
}

static void stored_pointer_freed(void) {
    cl_int *memory = allocate_zeros(LENGTH);
    cl_kernel kernel = follower_of(memory);
    launch(kernel, LENGTH);
    clSVMFree(context, memory);
    launch(kernel, LENGTH);
}

static void one_buffer_in_two_arguments(void) {
    const char *source = "kernel void shift(global int *to, global int *from) {\n"
                         "    from[0] = 1;\n"
                         "    for (int i = 0; i < 4; i++) to[i + 1] = from[i] + 1;\n"
                         "}\n";
    cl_kernel kernel = kernel_of(build(source, ""), "shift");
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    SET(kernel, 1, buffer);
    launch(kernel, 1);
    printf("%d %d\n", peek(buffer, LENGTH - 1), peek(buffer, LENGTH));
}

// The image covers only the first half of the buffer, and each is overrun by one element.
static void image_from_buffer(void) {
    const char *source = "kernel void fill(global int4 *out) { out[get_global_id(0)] = 1; }\n"
                         "kernel void paint(write_only image1d_buffer_t image) {\n"
                         "    write_imagei(image, (int)get_global_id(0), (int4)(2));\n"
                         "}\n";
    cl_program program = build(source, "");
    cl_kernel fill = kernel_of(program, "fill"), paint = kernel_of(program, "paint");
    cl_int4 texels[2 * LENGTH];
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, sizeof texels, NULL);
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = LENGTH, .buffer = buffer};
    SET(paint, 0, CREATE(clCreateImage, context, CL_MEM_READ_WRITE, &format, &shape, NULL));
    SET(fill, 0, buffer);
    launch(fill, 2 * LENGTH + 1);

    // That version crashes in any launch with such an image, also without clsan.
    char version[256];
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL));
    if (strstr(version, "PoCL 3.")) {
        puts("image not launched");
        return;
    }
    launch(paint, LENGTH + 1);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof texels, texels, 0, NULL, NULL));
    printf("%d %d\n", texels[LENGTH - 1].s[0], texels[LENGTH].s[0]);
}

// Drivers hand out a released handle again at once. Of the two kernels and the two sizes that take
// turns here, only `twice` with the small buffer is wrong.
static void reused_handles(void) {
    const char *sources[] = {"kernel void once(global int *out) { out[get_global_id(0)] = 1; }",
                             "kernel void twice(global int *out) { out[2 * get_global_id(0)] = 2; }"};
    for (int round = 0; round < 8; round++) {
        cl_program program = build(sources[round % 2], "");
        cl_kernel kernel = kernel_of(program, round % 2 ? "twice" : "once");
        size_t size = (round / 2 % 2 ? 1 : 2) * LENGTH * sizeof(cl_int);
        cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, size, NULL);
        SET(kernel, 0, buffer);
        launch(kernel, LENGTH);
        CHECK(clReleaseMemObject(buffer));
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseProgram(program));
    }
}

static void misaligned_host_memory(void) {
    const char *source = "kernel void sum(global const int *in, global int *out, int count) {\n"
                         "    out[0] = in[0];\n"
                         "    out[1] = ((global const int4 *)in)[0].w;\n"
                         "    for (int i = 0; i < count; i++) out[2] += in[i];\n"
                         "}\n";
    static _Alignas(128) char bytes[2 + sizeof(cl_int4)];
    cl_int values[] = {1, 2, 3, 4}, count = 4;
    memcpy(bytes + 2, values, sizeof values);
    cl_kernel kernel = kernel_of(build(source, ""), "sum");
    cl_mem out = make_buffer(LENGTH);
    SET(kernel, 0, CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof values, bytes + 2));
    SET(kernel, 1, out);
    SET(kernel, 2, count);
    launch(kernel, 1);
    printf("%d %d %d\n", peek(out, 0), peek(out, 1), peek(out, 2));
}

MAIN(SCENARIO(interior_pointer), SCENARIO(interior_pointer_overrun), SCENARIO(stored_pointer),
     SCENARIO(argument_freed), SCENARIO(stored_pointer_freed), SCENARIO(one_buffer_in_two_arguments),
     SCENARIO(image_from_buffer), SCENARIO(reused_handles), SCENARIO(misaligned_host_memory))
