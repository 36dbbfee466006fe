// Commands that are ordered, or are not, among themselves and with the host. `end_to_end/marked.rs` gives the marks.

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "host.h"

enum { COUNT = 1024, BYTES = COUNT * sizeof(cl_int) };

static const char *SOURCE =
    "kernel void fill(global int *out, int first) { out[first + get_global_id(0)] = 1; }\n"
    "kernel void put(global int *out, int value) { out[get_global_id(0)] = value; }\n"
    "kernel void ring(global int *out, uint turn) { out[turn % 64] = 1; }\n"
    "kernel void copy(global int *out, global int *in) { out[get_global_id(0)] = in[get_global_id(0)]; }\n"
    "kernel void scatter(global int *out, global int *in) { out[in[get_global_id(0)] & 1023] = 1; }\n"
    "kernel void count(global int *out, int first) { atomic_inc(out + first); }\n"
    "kernel void paint(write_only image2d_t out, int first) { write_imagef(out, (int2)(get_global_id(0), first), 1); }\n";

static cl_int zero, zeros[COUNT], result[COUNT];

static cl_command_queue new_queue(cl_command_queue_properties properties) {
    return CREATE(clCreateCommandQueue, context, device, properties);
}

static cl_mem new_buffer(void) {
    return CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, BYTES, zeros);
}

static cl_kernel kernel_named(const char *name) {
    static cl_program program;
    return kernel_of(program = program ? program : build(SOURCE, ""), name);
}

#define RUN(to, name, items, first, second, before)  \
    ({                                               \
        cl_kernel kernel = kernel_named(name);       \
        SET(kernel, 0, first);                       \
        SET(kernel, 1, second);                      \
        enqueue_after(to, kernel, items, before);    \
    })

static cl_event clear(cl_command_queue to, cl_mem buffer, size_t first, size_t count, cl_event before) {
    cl_event event;
    CHECK(clEnqueueFillBuffer(to, buffer, &zero, 4, 4 * first, 4 * count, before != NULL, before ? &before : NULL, &event));
    return event;
}

static cl_event upload(cl_mem buffer, const void *from, size_t bytes) {
    cl_event event;
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, from, 0, NULL, &event));
    return event;
}

static void finish_both(cl_command_queue other) {
    CHECK(clFinish(queue));
    CHECK(clFinish(other));
}

static void footprints(void) {
    cl_command_queue other = new_queue(0);
    cl_mem halves = new_buffer(), input = new_buffer(), counter = new_buffer();
    RUN(queue, "fill", 512, halves, 0, NULL);
    RUN(other, "fill", 512, halves, 512, NULL);
    RUN(queue, "copy", COUNT, new_buffer(), input, NULL);
    RUN(other, "copy", COUNT, new_buffer(), input, NULL);
    RUN(queue, "count", 4, counter, 0, NULL);
    RUN(other, "count", 4, counter, 0, NULL);
    RUN(other, "fill", 2, halves, 511, NULL); // error unordered-commands: writes bytes 2044 to 2047 of a buffer that another launch of `fill` writes
    finish_both(other);
    RUN(queue, "scatter", 4, halves, input, NULL);
    clear(other, halves, 100, 1, NULL); // warning unordered-commands: that the launch of `scatter` may write
    finish_both(other);
}

static void repeat(cl_kernel kernel, cl_mem buffer, size_t items, cl_int first, cl_int end) {
    SET(kernel, 0, buffer);
    for (cl_int value = first; value < end; value++) {
        SET(kernel, 1, value);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    }
}

static void changing_values(void) {
    cl_command_queue other = new_queue(0);
    cl_mem slots = new_buffer(), first = new_buffer(), second = new_buffer();
    cl_kernel put = kernel_named("put");
    repeat(kernel_named("ring"), slots, 1, 0, 20);
    clear(other, slots, 20, 44, NULL);
    clear(other, slots, 2, 1, NULL); // error unordered-commands: bytes 8 to 11
    clear(other, slots, 19, 1, NULL); // error unordered-commands: bytes 76 to 79
    repeat(put, first, 8, 0, 20);
    repeat(put, second, 8, 20, 40);
    repeat(put, second, 16, 40, 41);
    clear(other, first, 8, 8, NULL);
    clear(other, first, 7, 1, NULL); // error unordered-commands: bytes 28 to 31
    clear(other, second, 15, 2, NULL); // error unordered-commands: bytes 60 to 63
    finish_both(other);
    repeat(put, second, 16, 41, 42);
    clear(other, second, 0, 1, NULL); // error unordered-commands: bytes 0 to 3
    finish_both(other);
}

static void every_kind_of_command(void) {
    cl_command_queue other = new_queue(0);
    cl_mem whole = new_buffer(), spare = new_buffer();
    cl_mem part = CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){2048, 1024});
    clear(queue, part, 0, 4, NULL);
    clear(other, whole, 0, 512, NULL);
    CHECK(clEnqueueCopyBuffer(other, whole, spare, 2060, 0, 8, 0, NULL, NULL)); // error unordered-commands: reads bytes 2060 to 2063
    size_t origin[] = {16, 15, 0}, start[3] = {0}, region[] = {8, 3, 1};
    CHECK(clEnqueueReadBufferRect(other, whole, CL_TRUE, origin, start, region, 128, 0, 0, 0, result, 0, NULL, NULL));
    origin[0] = 12;
    CHECK(clEnqueueReadBufferRect(other, whole, CL_TRUE, origin, start, region, 128, 0, 0, 0, result, 0, NULL, NULL)); // error unordered-commands: bytes 2060 to 2063
    CHECK(clEnqueueMigrateMemObjects(other, 1, &part, 0, 0, NULL, NULL)); // error unordered-commands: `clEnqueueMigrateMemObjects` reads
    finish_both(other);

    void *mapped = CREATE(clEnqueueMapBuffer, queue, spare, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, spare, mapped, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(other, spare, CL_TRUE, 0, 4, result, 0, NULL, NULL)); // error unordered-commands: that `clEnqueueUnmapMemObject` writes

    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 4};
    cl_mem image = CREATE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, zeros);
    RUN(queue, "paint", 8, image, 2, NULL);
    CHECK(clEnqueueReadImage(other, image, CL_TRUE, start, (size_t[]){8, 2, 1}, 0, 0, result, 0, NULL, NULL));
    CHECK(clEnqueueReadImage(other, image, CL_TRUE, start, (size_t[]){2, 3, 1}, 0, 0, result, 0, NULL, NULL)); // error unordered-commands: texels 16 to 17

    cl_int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
    CHECK(clEnqueueSVMMemFill(queue, shared + 8, &zero, 4, 32, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(other, CL_TRUE, result, shared, 32, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(other, CL_TRUE, result, shared, 36, 0, NULL, NULL)); // error unordered-commands: bytes 32 to 35 of an allocation

    CHECK(clEnqueueReadBuffer(queue, whole, CL_FALSE, 0, 64, result, 0, NULL, NULL));
    CHECK(clEnqueueWriteBuffer(other, spare, CL_TRUE, 128, 16, result, 0, NULL, NULL)); // error unordered-commands: 16 bytes of host memory
    finish_both(other);
}

static atomic_bool is_called;

static void CL_CALLBACK note_call(cl_event event, cl_int status, void *memory) {
    free(memory);
    is_called = true;
}

static void *finish_queue(void *unused) {
    CHECK(clFinish(queue));
    return NULL;
}

static void every_way_to_order(void) {
    cl_command_queue other = new_queue(0), loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem buffer = new_buffer();
    cl_event event = clear(queue, buffer, 0, 1, NULL), marker;
    CHECK(clFlush(queue));
    for (cl_int status = CL_QUEUED; status != CL_COMPLETE;)
        CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    CHECK(clSetEventCallback(clear(other, buffer, 0, 1, NULL), CL_COMPLETE, note_call, NULL));
    CHECK(clFlush(other));
    wait_until(&is_called);

    clear(queue, buffer, 0, 1, NULL);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, finish_queue, NULL) == 0 && pthread_join(thread, NULL) == 0);

    // The first waits for the host, which waits for a command that is enqueued later.
    cl_event gate = CREATE(clCreateUserEvent, context), gated = clear(other, buffer, 0, 1, gate);
    event = clear(queue, buffer, 0, 1, NULL);
    CHECK(clWaitForEvents(1, &event));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));

    clear(loose, buffer, 0, 1, gated);
    CHECK(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
    clear(loose, buffer, 0, 1, NULL);
    CHECK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marker));
    clear(loose, buffer, 0, 1, marker);
    CHECK(clEnqueueMarkerWithWaitList(loose, 0, NULL, NULL));
    clear(loose, buffer, 0, 1, NULL); // error unordered-commands: and nothing orders the two
    CHECK(clFlush(other));
    CHECK(clFinish(loose));
}

static void __attribute__((noinline)) upload_a_variable(cl_mem buffer) {
    cl_int values[COUNT];
    memset(values, 1, sizeof values);
    upload(buffer, values, sizeof values);
}

static void sources_in_flight(void) {
    cl_mem buffer = new_buffer(), large = CREATE(clCreateBuffer, context, 0, 1 << 22, NULL);
    cl_int *values = calloc(1 << 20, sizeof *values), *small = calloc(COUNT, sizeof *small);
    upload(large, values, 1 << 22); // error host-race: was changed
    values[654321] = 1;
    CHECK(clFinish(queue));
    upload(buffer, small, BYTES); // error host-race: freed
    free(small);
    CHECK(clFinish(queue));
    upload_a_variable(buffer); // error host-race: a variable of a function that returned
    CHECK(clFinish(queue));
    upload(buffer, values, BYTES); // error host-race: was changed
    values[3]++;
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, values, 0, NULL, NULL));
    cl_mem hosted = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, BYTES, values);
    RUN(queue, "copy", COUNT, buffer, hosted, NULL); // error host-race: the host memory of the buffer that the launch of `copy` uses
    values[5]++;
    CHECK(clFinish(queue));
}

static void sources_left_alone(void) {
    cl_mem buffer = new_buffer(), ones = new_buffer();
    cl_int *values = calloc(2 * COUNT, sizeof *values);
    RUN(queue, "fill", COUNT, ones, 0, NULL);
    upload(buffer, values, BYTES);
    values[COUNT] = values[0] + 1;
    CHECK(clEnqueueReadBuffer(queue, ones, CL_FALSE, 0, BYTES, values, 0, NULL, NULL));
    upload(buffer, values, BYTES);
    CHECK(clFinish(queue));

    cl_event gate = CREATE(clCreateUserEvent, context), event;
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, values, 1, &gate, &event));
    values[0] = 7;
    CHECK(clSetEventCallback(event, CL_COMPLETE, note_call, values));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFlush(queue));
    wait_until(&is_called);

    cl_mem hosted = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, BYTES, result);
    RUN(queue, "copy", COUNT, buffer, hosted, NULL);
    RUN(queue, "fill", COUNT, hosted, 0, NULL);
    RUN(queue, "copy", COUNT, buffer, hosted, NULL);
    CHECK(clFinish(queue));
}

// Only a memory checker knows where these arrays end.
static void short_arrays(void) {
    cl_mem buffer = new_buffer();
    cl_int *values = calloc(COUNT - 1, sizeof *values);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES - 4, values, 0, NULL, NULL));
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, values, 0, NULL, NULL); // error host-out-of-bounds: needs 4096 bytes, but only 4092 are valid
    // The gate keeps the driver away from the freed array.
    cl_event gate = CREATE(clCreateUserEvent, context);
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, values, 1, &gate, NULL); // error host-out-of-bounds: only 4092 are valid
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    cl_int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
    clEnqueueSVMMemcpy(queue, CL_TRUE, shared + 4, values, 64, 0, NULL, NULL); // error host-out-of-bounds: only 48 are left in the allocation
    free(values);
}

static void on_fault(int signal) {
    _exit(4);
}

static void downloads(void) {
    signal(SIGSEGV, on_fault);
    cl_mem large = CREATE(clCreateBuffer, context, 0, 16 * BYTES, NULL);
    cl_int *values = calloc(16, BYTES);
    FILE *file = tmpfile();
    RUN(queue, "fill", 15 * COUNT, large, 0, NULL);
    CHECK(clEnqueueReadBuffer(queue, large, CL_FALSE, 0, 15 * BYTES, values, 0, NULL, NULL));
    values[15 * COUNT] = 2;
    CHECK(clEnqueueWriteBuffer(queue, new_buffer(), CL_FALSE, 0, BYTES, values + COUNT, 0, NULL, NULL));
    CHECK(clFinish(queue));
    REQUIRE(write(fileno(file), values, 15 * BYTES) == 15 * BYTES && values[7 * COUNT] == 1);

    CHECK(clEnqueueReadBuffer(queue, large, CL_FALSE, 0, 15 * BYTES, values, 0, NULL, NULL)); // error host-race: the host used the target
    REQUIRE(write(fileno(file), values + 5 * COUNT, BYTES) == BYTES);
    CHECK(clFinish(queue));
    CHECK(clEnqueueReadBuffer(queue, large, CL_TRUE, 4, 15 * BYTES, values, 0, NULL, NULL)); // warning uninitialized: 4 bytes that nothing has written
}

// Each target starts and ends with a page, and lies right next to the other.
static void downloads_of_whole_pages(void) {
    enum { HALF = 2 * 4096 };
    char *pages = aligned_alloc(4096, 2 * HALF);
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 2 * HALF, memset(pages, 1, 2 * HALF));
    for (int half = 0; half < 2; half++)
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, half * HALF, HALF, pages + half * HALF, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void exits_early(void) {
    clear(queue, new_buffer(), 0, 1, CREATE(clCreateUserEvent, context));
}

static void crash(void) {
    abort();
}

static void exits_early_and_crashes(void) {
    atexit(crash);
    exits_early();
}

static void finish_at_exit(void) {
    CHECK(clFinish(queue));
}

static void waits_in_an_exit_handler(void) {
    atexit(finish_at_exit);
    clear(queue, new_buffer(), 0, 1, NULL);
}

MAIN(SCENARIO(footprints), SCENARIO(every_kind_of_command), SCENARIO(every_way_to_order), SCENARIO(sources_in_flight),
     SCENARIO(sources_left_alone), SCENARIO(short_arrays), SCENARIO(downloads), SCENARIO(exits_early),
     SCENARIO(exits_early_and_crashes), SCENARIO(waits_in_an_exit_handler), SCENARIO(downloads_of_whole_pages),
     SCENARIO(changing_values))
