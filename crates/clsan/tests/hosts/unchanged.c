// A launch that data steers is settled, and then that data changes.
#include "host.h"

// clsan looks at the data only of kernels that have done this much work.
enum { WORK_ITEMS = 1 << 20 };

static const char SOURCE[] =
    "kernel void gather(global const int *index, global const int *in, global int *out, int at) {\n"
    "    if (get_global_id(0) == 0) out[0] = in[index[at]] + LENGTH;\n"
    "}\n"
    "kernel void count_up(global int *index) { index[get_global_id(0)]++; }\n";

static const cl_int ZEROS[LENGTH], OUTSIDE[LENGTH] = {LENGTH};
static cl_program program;
static cl_kernel gather;
static cl_mem indices;

static cl_mem buffer_of(const cl_int *values) {
    return CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof ZEROS, (void *)values);
}

static void upload(cl_mem buffer, size_t count, const cl_int *values) {
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *values, values, 0, NULL, NULL));
}

// With no event, which lets a repeat take the shortest way through clsan.
static void run(cl_kernel kernel, size_t work_items) {
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void run_gather(void) {
    run(gather, WORK_ITEMS);
}

// Of its five launches, the last three can be settled.
static void settle_on(cl_mem buffer) {
    program = build(SOURCE, "-DLENGTH=4");
    gather = kernel_of(program, "gather");
    SET(gather, 0, indices = buffer);
    SET(gather, 1, make_buffer(LENGTH));
    SET(gather, 2, make_buffer(LENGTH));
    SET(gather, 3, 0);
    for (int round = 0; round < 5; round++) run_gather();
}

static void settle(void) {
    settle_on(buffer_of(ZEROS));
}

static cl_mem front_of(cl_mem buffer) {
    cl_buffer_region region = {0, sizeof(cl_int)};
    return CREATE(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

static void uploaded(void) {
    settle();
    upload(indices, LENGTH, OUTSIDE);
    run_gather();
}

static void uploaded_without_blocking(void) {
    settle();
    CHECK(clEnqueueWriteBuffer(queue, indices, CL_FALSE, 0, sizeof OUTSIDE, OUTSIDE, 0, NULL, NULL));
    run_gather();
}

static void uploaded_to_sub_buffer(void) {
    settle();
    upload(front_of(indices), 1, OUTSIDE);
    run_gather();
}

static void uploaded_to_parent(void) {
    cl_mem whole = buffer_of(ZEROS);
    settle_on(front_of(whole));
    upload(whole, 1, OUTSIDE);
    run_gather();
}

static void filled(void) {
    settle();
    CHECK(clEnqueueFillBuffer(queue, indices, OUTSIDE, sizeof(cl_int), 0, sizeof(cl_int), 0, NULL, NULL));
    run_gather();
}

static void copied(void) {
    settle();
    CHECK(clEnqueueCopyBuffer(queue, buffer_of(OUTSIDE), indices, 0, 0, sizeof OUTSIDE, 0, NULL, NULL));
    run_gather();
}

static void mapped(void) {
    settle();
    cl_int *values = CREATE(clEnqueueMapBuffer, queue, indices, CL_TRUE, CL_MAP_WRITE, 0, sizeof ZEROS, 0, NULL, NULL);
    values[0] = LENGTH;
    CHECK(clEnqueueUnmapMemObject(queue, indices, values, 0, NULL, NULL));
    run_gather();
}

static void replaced(void) {
    settle();
    SET(gather, 0, buffer_of(OUTSIDE));
    run_gather();
}

static void uploaded_to_image(void) {
    settle();
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 1, .buffer = indices};
    cl_mem image = CREATE(clCreateImage, context, 0, &format, &shape, NULL);
    cl_int colour[4] = {LENGTH};
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, (size_t[3]){0}, (size_t[3]){1, 1, 1}, 0, 0, colour, 0, NULL, NULL));
    run_gather();
}

// Its result is one more than the greatest index.
static void written_under_another_name(void) {
    settle();
    SET(gather, 2, indices);
    run_gather();
    SET(gather, 2, make_buffer(LENGTH));
    run_gather();
}

// The upload is enqueued after the launch, and comes before it.
static void uploaded_before_user_event(void) {
    settle();
    cl_event gate = CREATE(clCreateUserEvent, context);
    size_t work_items = WORK_ITEMS;
    CHECK(clEnqueueNDRangeKernel(queue, gather, 1, NULL, &work_items, NULL, 1, &gate, NULL));
    cl_command_queue other = CREATE(clCreateCommandQueue, context, device, 0);
    CHECK(clEnqueueWriteBuffer(other, indices, CL_TRUE, 0, sizeof OUTSIDE, OUTSIDE, 0, NULL, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

// The last `count_up` is one of a run of equal launches.
static void written_by_repeated_launch(void) {
    settle();
    cl_kernel count_up = kernel_of(program, "count_up");
    SET(count_up, 0, indices);
    for (int round = 1; round < LENGTH; round++) run(count_up, 1);
    for (int round = 0; round < 4; round++) run_gather();
    run(count_up, 1);
    run_gather();
}

static void written_by_the_host(void) {
    static _Alignas(4096) cl_int values[LENGTH];
    settle_on(CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof values, values));
    values[0] = LENGTH;
    run_gather();
}

static void equal_uploads(void) {
    settle();
    for (int round = 0; round < 5; round++) {
        SET(gather, 0, buffer_of(ZEROS));
        run_gather();
    }
}

// The uploads are equal, and the kernel reads what lies behind them.
static void equal_uploads_of_a_part(void) {
    settle();
    SET(gather, 3, 1);
    for (int round = 0; round < 5; round++) {
        cl_mem buffer = buffer_of((cl_int[LENGTH]){0, round});
        upload(buffer, 1, ZEROS);
        SET(gather, 0, buffer);
        run_gather();
    }
}

MAIN(SCENARIO(settle), SCENARIO(uploaded), SCENARIO(uploaded_without_blocking), SCENARIO(uploaded_to_sub_buffer),
     SCENARIO(uploaded_to_parent), SCENARIO(filled), SCENARIO(copied), SCENARIO(mapped), SCENARIO(replaced),
     SCENARIO(uploaded_to_image), SCENARIO(written_under_another_name), SCENARIO(uploaded_before_user_event),
     SCENARIO(written_by_repeated_launch), SCENARIO(written_by_the_host), SCENARIO(equal_uploads),
     SCENARIO(equal_uploads_of_a_part))
