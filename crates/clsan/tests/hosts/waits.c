// The ways to learn that a launch without an event has ended. Each scenario then dies at once, so
// only what was read by then is reported.
#include "host.h"

static cl_mem buffer;

// Clean launches come first, so that the fault goes to a log that has been used before.
static void enqueue_overrun(void) {
    cl_kernel kernel = fill_kernel();
    buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    for (size_t i = 0; i < 3; i++) {
        size_t work_items = LENGTH + (i == 2), one = 1;
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, &one, 0, NULL, NULL));
        if (i == 0) CHECK(clFinish(queue));
    }
}

static void wait_and_die(cl_event event) {
    CHECK(clWaitForEvents(1, &event));
    _exit(0);
}

static void finish(void) {
    enqueue_overrun();
    CHECK(clFinish(queue));
    _exit(0);
}

static void blocking_read(void) {
    enqueue_overrun();
    peek(buffer, 0);
    _exit(0);
}

static void event_of_a_copy(void) {
    enqueue_overrun();
    cl_event event;
    CHECK(clEnqueueCopyBuffer(queue, buffer, make_buffer(LENGTH), 0, 0, sizeof(cl_int), 0, NULL, &event));
    wait_and_die(event);
}

static void event_of_a_skipped_kernel(void) {
    cl_kernel other = kernel_of(build("kernel void other(void) {}", ""), "other");
    enqueue_overrun();
    wait_and_die(enqueue_after(queue, other, 1, NULL));
}

static void polled_marker(void) {
    enqueue_overrun();
    cl_event event;
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    CHECK(clFlush(queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE; usleep(1000))
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    _exit(0);
}

static void read_on_another_queue(void) {
    enqueue_overrun();
    cl_event event;
    cl_int value;
    CHECK(clEnqueueBarrierWithWaitList(queue, 0, NULL, &event));
    CHECK(clFlush(queue));
    cl_command_queue other = CREATE(clCreateCommandQueue, context, device, 0);
    CHECK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, sizeof value, &value, 1, &event, NULL));
    _exit(0);
}

// This one ends normally, with no queue left to ask.
static void queue_released(void) {
    enqueue_overrun();
    CHECK(clRetainCommandQueue(queue));
    CHECK(clReleaseCommandQueue(queue));
    CHECK(clReleaseCommandQueue(queue));
}

static void nothing(void) {
    enqueue_overrun();
}

MAIN(SCENARIO(finish), SCENARIO(blocking_read), SCENARIO(event_of_a_copy), SCENARIO(event_of_a_skipped_kernel),
     SCENARIO(polled_marker), SCENARIO(read_on_another_queue), SCENARIO(queue_released), SCENARIO(nothing))
