// Correct programs that a sanitizer could easily break or blame, and a few faulty neighbours.
#include "host.h"

#define INCREASE "kernel void increase(global int *values) { values[get_global_id(0)] += 1; }\n"

static cl_kernel increase(void) {
    return kernel_of(build(INCREASE, ""), "increase");
}

static cl_int *shared_zeros(void) {
    cl_int zero = 0, *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, LENGTH * sizeof zero, 0);
    CHECK(clEnqueueSVMMemFill(queue, shared, &zero, sizeof zero, LENGTH * sizeof zero, 0, NULL, NULL));
    CHECK(clFinish(queue));
    return shared;
}

static void increase_and_print(cl_int *shared) {
    cl_kernel kernel = increase();
    cl_int last;
    CHECK(clSetKernelArgSVMPointer(kernel, 0, shared));
    launch(kernel, LENGTH);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, &last, shared + LENGTH - 1, sizeof last, 0, NULL, NULL));
    printf("%d\n", last);
}

static void free_behind_a_user_event(void) {
    cl_command_queue other = CREATE(clCreateCommandQueue, context, device, 0);
    cl_event gate = CREATE(clCreateUserEvent, context);
    void *shared = shared_zeros();
    CHECK(clEnqueueSVMFree(other, 1, &shared, NULL, NULL, 1, &gate, NULL));
    increase_and_print(shared);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(other));
}

// The copy is enqueued before its source is written, and runs after that.
static void copy_behind_a_user_event(void) {
    cl_int values[LENGTH] = {0};
    cl_command_queue other = CREATE(clCreateCommandQueue, context, device, 0);
    cl_event gate = CREATE(clCreateUserEvent, context);
    cl_mem from = CREATE(clCreateBuffer, context, 0, sizeof values, NULL);
    cl_mem to = CREATE(clCreateBuffer, context, 0, sizeof values, NULL);
    CHECK(clEnqueueCopyBuffer(other, from, to, 0, 0, sizeof values, 1, &gate, NULL));
    CHECK(clEnqueueWriteBuffer(queue, from, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(other));
    cl_kernel kernel = increase();
    SET(kernel, 0, to);
    launch(kernel, LENGTH);
}

// The launch comes before the write, though it is enqueued after it.
static void launch_ahead_of_a_held_write(void) {
    static cl_int values[LENGTH];
    cl_command_queue other = CREATE(clCreateCommandQueue, context, device, 0);
    cl_event gate = CREATE(clCreateUserEvent, context);
    cl_mem buffer = CREATE(clCreateBuffer, context, 0, sizeof values, NULL);
    CHECK(clEnqueueWriteBuffer(other, buffer, CL_FALSE, 0, sizeof values, values, 1, &gate, NULL));
    cl_kernel kernel = kernel_of(build("kernel void test(global int *v) { if (v[get_global_id(0)]) v[0] = 0; }", ""), "test");
    SET(kernel, 0, buffer);
    launch(kernel, 1);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(other));
}

static void buffer_read_into_svm(void) {
    cl_int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, LENGTH * sizeof *shared, 0);
    CHECK(clEnqueueReadBuffer(queue, make_buffer(LENGTH), CL_TRUE, 0, LENGTH * sizeof *shared, shared, 0, NULL, NULL));
    increase_and_print(shared);
}

// A CPU's driver takes SVM from the C library, which may hand the address out again.
static void malloc_after_svm(void) {
    enum { BYTES = 1 << 26 };
    clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0));
    cl_int *own = (cl_int *)calloc(BYTES, 1) + 1024;
    cl_kernel kernel = increase();
    CHECK(clSetKernelArgSVMPointer(kernel, 0, own));
    launch(kernel, LENGTH);
    printf("%d\n", own[LENGTH - 1]);
}

typedef struct {
    cl_command_queue queue;
    cl_kernel kernel;
    atomic_bool is_launched;
} Stage;

static void CL_CALLBACK launch_stage(cl_event event, cl_int status, void *own) {
    (void)event, (void)status;
    Stage *stage = own;
    enqueue_after(stage->queue, stage->kernel, LENGTH, NULL);
    CHECK(clFlush(stage->queue));
    stage->is_launched = true;
}

// Each of the driver's threads is in a callback, so a wait in one would never end.
static void callbacks_on_every_thread(void) {
    cl_uint threads;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof threads, &threads, NULL));
    Stage *stages = calloc(threads, sizeof *stages);
    cl_program program = build("kernel void mark(global int *at, global int *out) { out[at[0] + get_global_id(0)] = 1; }", "");
    cl_event gate = CREATE(clCreateUserEvent, context);
    for (Stage *stage = stages; stage < stages + threads; stage++) {
        cl_int zero = 0;
        cl_event filled;
        cl_mem at = CREATE(clCreateBuffer, context, 0, sizeof zero, NULL);
        stage->queue = CREATE(clCreateCommandQueue, context, device, 0);
        stage->kernel = kernel_of(program, "mark");
        SET(stage->kernel, 0, at);
        SET(stage->kernel, 1, CREATE(clCreateBuffer, context, 0, LENGTH * sizeof zero, NULL));
        CHECK(clEnqueueFillBuffer(stage->queue, at, &zero, sizeof zero, 0, sizeof zero, 1, &gate, &filled));
        CHECK(clSetEventCallback(filled, CL_COMPLETE, launch_stage, stage));
        CHECK(clFlush(stage->queue));
    }
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (Stage *stage = stages; stage < stages + threads; stage++) {
        wait_until(&stage->is_launched);
        CHECK(clFinish(stage->queue));
    }
}

// PoCL keeps the private memory of all these work-items on one stack.
static void largest_group(void) {
    const char *source = "kernel void turn(global int *at, local int *tile) {\n"
                         "    int own[300], me = get_local_id(0);\n"
                         "    for (int i = 0; i < 300; i++) own[i] = i;\n"
                         "    tile[me] = own[at[me]];\n"
                         "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                         "    at[me] = own[tile[get_local_size(0) - 1 - me] + 7];\n"
                         "}\n";
    cl_kernel kernel = kernel_of(build(source, ""), "turn");
    size_t group;
    CHECK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group, NULL));
    cl_mem at = make_buffer(group);
    SET(kernel, 0, at);
    CHECK(clSetKernelArg(kernel, 1, group * sizeof(cl_int), NULL));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, 0, NULL, NULL));
    printf("%d\n", peek(at, group - 1));
}

// Xilinx's runtime takes a description in the place of the host's memory. Others refuse the flag.
static void vendor_flag(void) {
    char description[32] = {0};
    cl_int status;
    clCreateBuffer(context, CL_MEM_READ_WRITE | 1u << 31, 1 << 20, description, &status);
    printf("%d\n", status);
}

MAIN(SCENARIO(free_behind_a_user_event), SCENARIO(copy_behind_a_user_event), SCENARIO(launch_ahead_of_a_held_write),
     SCENARIO(buffer_read_into_svm), SCENARIO(malloc_after_svm), SCENARIO(callbacks_on_every_thread),
     SCENARIO(largest_group), SCENARIO(vendor_flag))
