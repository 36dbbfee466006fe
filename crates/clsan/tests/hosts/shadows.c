// Memory that is written, or not, in the ways that a kernel case cannot say.
#include "host.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(cl_int) };

static const cl_int zeros[COUNT];

static cl_kernel kernel_named(const char *name) {
    static cl_program program;
    if (!program)
        program = build("kernel void use(global const int *in, global int *out) { if (in[get_global_id(0)] == 5) *out = 1; }\n"
                        "kernel void count(global int *at) { *at += 1; }\n"
                        "typedef struct { global int *to; } Link;\n"
                        "kernel void follow(global Link *link, int step) { link->to[get_global_id(0) * step] += 1; }\n"
                        "kernel void scatter(global int *out) { out[rotate((uint)get_global_id(0), 32u)] = 1; }\n" FILL_SOURCE,
                        "");
    cl_kernel kernel = kernel_of(program, name);
    if (same(name, "use")) SET(kernel, 1, make_buffer(1));
    return kernel;
}

static cl_mem fresh(size_t bytes) {
    return CREATE(clCreateBuffer, context, 0, bytes, NULL);
}

static void run_on(const char *name, cl_mem buffer, size_t work_items) {
    cl_kernel kernel = kernel_named(name);
    SET(kernel, 0, buffer);
    launch(kernel, work_items);
}

static void run_on_svm(const char *name, void *pointer, size_t work_items) {
    cl_kernel kernel = kernel_named(name);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, pointer));
    launch(kernel, work_items);
}

// Of eight rows of eight, the left half is written and then copied to the right, but for one row.
static void rectangles(void) {
    cl_mem buffer = fresh(BYTES), other = fresh(BYTES);
    size_t left[3] = {0}, right[3] = {16, 0, 0}, region[3] = {16, 7, 1}, tall[3] = {16, 8, 1};
    CHECK(clEnqueueWriteBufferRect(queue, buffer, CL_TRUE, left, left, tall, 32, 0, 0, 0, zeros, 0, NULL, NULL));
    CHECK(clEnqueueWriteBufferRect(queue, other, CL_TRUE, left, left, region, 0, 0, 0, 0, zeros, 0, NULL, NULL));
    CHECK(clEnqueueCopyBufferRect(queue, other, buffer, left, right, tall, 0, 0, 32, 0, 0, NULL, NULL));
    run_on("use", buffer, COUNT);
}

static void texels(void) {
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 9, .image_height = 7};
    cl_mem buffer = fresh(BYTES), image = CREATE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &shape, (void *)zeros);
    size_t origin[3] = {0}, region[3] = {9, 7, 1};
    CHECK(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, 0, 0, NULL, NULL));
    run_on("use", buffer, COUNT);
}

static void svm(void) {
    cl_int *memory = clSVMAlloc(context, 0, BYTES, 0), *other = clSVMAlloc(context, 0, BYTES, 0);
    run_on_svm("fill", memory + 48, 8);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, memory, zeros, 64, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemFill(queue, memory + 16, zeros, 4, 64, 0, NULL, NULL));
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, memory + 32, 64, 0, NULL, NULL));
    memset(memory + 32, 0, 64);
    CHECK(clEnqueueSVMUnmap(queue, memory + 32, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, other, memory, BYTES, 0, NULL, NULL));
    run_on_svm("use", other + 4, COUNT - 4);
}

static void fine_grained_svm(void) {
    cl_int *memory = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    run_on_svm("use", memset(memory, 0, BYTES), COUNT);
}

static void stored_pointers(void) {
    cl_int **link = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *link, 0);
    *link = clSVMAlloc(context, 0, BYTES, 0);
    cl_kernel kernel = kernel_named("follow");
    CHECK(clSetKernelArgSVMPointer(kernel, 0, link));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof *link, link));
    for (cl_int step = 1; step >= 0; step--) {
        SET(kernel, 1, step);
        launch(kernel, 4);
    }
    run_on_svm("use", *link, 4);
}

static void write_and_use(const char *writer) {
    cl_mem buffer = fresh(BYTES);
    run_on(writer, buffer, COUNT);
    for (int round = 0; round < 3; round++) run_on("use", buffer, COUNT);
}

static void fill_and_use(void) {
    write_and_use("fill");
}

// Only a twin can tell which bytes that writes.
static void scatter_and_use(void) {
    write_and_use("scatter");
}

// The write is enqueued after the launch that it comes before.
static void written_meanwhile(void) {
    cl_command_queue second = CREATE(clCreateCommandQueue, context, device, 0);
    cl_mem buffer = fresh(BYTES);
    cl_kernel kernel = kernel_named("use");
    cl_event gate = CREATE(clCreateUserEvent, context);
    SET(kernel, 0, buffer);
    enqueue_after(queue, kernel, COUNT, gate);
    CHECK(clEnqueueWriteBuffer(second, buffer, CL_TRUE, 0, BYTES, zeros, 0, NULL, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

static void out_of_order(void) {
    queue = CREATE(clCreateCommandQueue, context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = fresh(BYTES);
    run_on("fill", buffer, COUNT / 2);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, BYTES / 2, BYTES / 2 - 4, zeros, 0, NULL, NULL));
    run_on("use", buffer, COUNT);
    cl_kernel kernel = kernel_named("count");
    for (int round = 0; round < 8; round++) {
        SET(kernel, 0, make_buffer(1));
        enqueue_after(queue, kernel, round == 5 ? 2 : 1, NULL);
    }
    CHECK(clFinish(queue));
}

static void race_on_fresh_memory(void) {
    run_on("count", fresh(4 << 20), 2);
    puts("done");
}

// The second buffer fits only once the shadows of the first are gone.
static void needs_the_room(void) {
    race_on_fresh_memory();
    fresh(12 << 20);
}

MAIN(SCENARIO(rectangles), SCENARIO(texels), SCENARIO(svm), SCENARIO(fine_grained_svm), SCENARIO(stored_pointers),
     SCENARIO(fill_and_use), SCENARIO(written_meanwhile), SCENARIO(out_of_order), SCENARIO(race_on_fresh_memory),
     SCENARIO(needs_the_room), SCENARIO(scatter_and_use))
