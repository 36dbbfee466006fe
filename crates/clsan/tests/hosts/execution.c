// The ways to launch a kernel and to wait for it.
#include <pthread.h>

#include "host.h"

enum { THREADS = 4, LAUNCHES_PER_THREAD = 50 };

static void print_end(cl_mem buffer) {
    printf("%d %d\n", peek(buffer, LENGTH - 1), peek(buffer, LENGTH));
}

static cl_kernel kernel_for_all_threads;

// Launches the shared kernel inside its buffer, and a kernel of its own beyond a smaller one.
static void *launch_many(void *program) {
    cl_command_queue own_queue = CREATE(clCreateCommandQueue, context, device, 0);
    cl_kernel own_kernel = kernel_of(program, "fill");
    SET(own_kernel, 0, make_buffer(LENGTH));
    for (int i = 0; i < LAUNCHES_PER_THREAD / 2; i++) {
        enqueue_after(own_queue, kernel_for_all_threads, 2 * LENGTH, NULL);
        enqueue_after(own_queue, own_kernel, LENGTH + 1, NULL);
        if (i % 8 == 0) CHECK(clFinish(own_queue));
    }
    CHECK(clFinish(own_queue));
    return NULL;
}

static void threads(void) {
    cl_program program = build(FILL_SOURCE, "");
    kernel_for_all_threads = kernel_of(program, "fill");
    SET(kernel_for_all_threads, 0, make_buffer(2 * LENGTH));
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++) REQUIRE(pthread_create(&workers[i], NULL, launch_many, program) == 0);
    for (int i = 0; i < THREADS; i++) REQUIRE(pthread_join(workers[i], NULL) == 0);
}

// Hangs if the enqueue, or a wait for the earlier launch, waits for the held one.
static void user_event(void) {
    cl_kernel kernel = fill_kernel();
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    cl_event gate = CREATE(clCreateUserEvent, context);
    cl_event earlier = enqueue_after(queue, kernel, LENGTH, NULL);
    cl_event held = enqueue_after(queue, kernel, LENGTH + 1, gate);
    CHECK(clWaitForEvents(1, &earlier));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &held));
    print_end(buffer);
}

// The second launch must be able to end while the first is held.
static void out_of_order_queue(void) {
    cl_command_queue unordered = CREATE(clCreateCommandQueue, context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel kernel = fill_kernel();
    cl_mem small = make_buffer(LENGTH), large = make_buffer(2 * LENGTH);
    cl_event gate = CREATE(clCreateUserEvent, context);
    SET(kernel, 0, small);
    enqueue_after(unordered, kernel, LENGTH + 1, gate);
    SET(kernel, 0, large);
    cl_event second = enqueue_after(unordered, kernel, LENGTH + 1, NULL);
    CHECK(clWaitForEvents(1, &second));
    print_end(large);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(unordered));
    print_end(small);
}

static atomic_bool has_launched_again;

static void launch_again(cl_event event, cl_int status, void *kernel) {
    (void)event;
    CHECK(status);
    enqueue_after(queue, kernel, LENGTH + 1, NULL);
    has_launched_again = true;
}

static void launch_in_event_callback(void) {
    cl_kernel kernel = fill_kernel();
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    cl_event gate = CREATE(clCreateUserEvent, context);
    CHECK(clSetEventCallback(enqueue_after(queue, kernel, LENGTH, gate), CL_COMPLETE, launch_again, kernel));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFlush(queue));
    wait_until(&has_launched_again);
    print_end(buffer);
}

// The clone keeps the small buffer when its source moves on to a large one, and outlives it.
static void cloned_kernel(void) {
    cl_kernel source = fill_kernel();
    cl_mem small = make_buffer(LENGTH), large = make_buffer(2 * LENGTH);
    SET(source, 0, small);
    cl_kernel clone = CREATE(clCloneKernel, source);
    SET(source, 0, large);
    launch(source, LENGTH + 1);
    CHECK(clReleaseKernel(source));
    launch(clone, LENGTH + 1);
    print_end(large);
    print_end(small);
}

static void task(void) {
    const char *source = "kernel void fill(global int *out, int n) { for (int i = 0; i <= n; i++) out[i] = 1; }";
    cl_kernel kernel = kernel_of(build(source, ""), "fill");
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    SET(kernel, 1, (cl_int)LENGTH);
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    print_end(buffer);
}

static void note_destruction(cl_context destroyed, void *flag) {
    (void)destroyed;
    *(atomic_bool *)flag = true;
}

// Hangs if one of clsan's hidden objects keeps the context alive.
static void context_destructor(void) {
    static atomic_bool is_destroyed;
    CHECK(clSetContextDestructorCallback(context, note_destruction, &is_destroyed));
    cl_program program = build(FILL_SOURCE, "");
    cl_kernel kernel = kernel_of(program, "fill");
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, LENGTH * sizeof(cl_int), NULL);
    SET(kernel, 0, buffer);
    launch(kernel, LENGTH);
    CHECK(clReleaseContext(context));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    wait_until(&is_destroyed);
    puts("destroyed");
}

static void two_devices(cl_device_id devices[2]) {
    cl_uint count;
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    REQUIRE(count >= 2);
}

static void context_for_each_device(void) {
    cl_device_id devices[2];
    two_devices(devices);
    for (int i = 0; i < 2; i++) {
        use_device(devices[i]);
        overrun(fill_kernel());
    }
}

static void devices_in_one_context(void) {
    cl_device_id devices[2];
    two_devices(devices);
    context = CREATE(clCreateContext, NULL, 2, devices, NULL, NULL);
    cl_kernel kernel = fill_kernel();
    for (int i = 0; i < 2; i++) {
        queue = CREATE(clCreateCommandQueue, context, devices[i], 0);
        overrun(kernel);
    }
}

// Two kernels take turns, three times each. Every line printed tells whether a launch was checked.
static void alternating_kernels(void) {
    cl_program program = build("kernel void fill_a(global int *out) { out[get_global_id(0)] = 1; }\n"
                               "kernel void fill_b(global int *out) { out[get_global_id(0)] = 1; }\n", "");
    cl_kernel kernels[] = {kernel_of(program, "fill_a"), kernel_of(program, "fill_b")};
    for (int i = 0; i < 6; i++) overrun(kernels[i % 2]);
}

static void overrun_twice_without_events(void) {
    cl_kernel kernel = fill_kernel();
    size_t work_items = LENGTH + 1, one = 1;
    SET(kernel, 0, make_buffer(LENGTH));
    for (int round = 0; round < 2; round++) {
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, &one, 0, NULL, NULL));
        CHECK(clFinish(queue));
    }
}

MAIN(SCENARIO(overrun_twice_without_events),
     SCENARIO(threads), SCENARIO(user_event), SCENARIO(out_of_order_queue), SCENARIO(launch_in_event_callback),
     SCENARIO(cloned_kernel), SCENARIO(task), SCENARIO(context_destructor), SCENARIO(context_for_each_device),
     SCENARIO(devices_in_one_context), SCENARIO(alternating_kernels))
