// What the scenarios share. Each program runs the scenario that its first argument names.
#pragma once

#include <stdatomic.h>
#include <unistd.h>

#include "../support/opencl.h"

#define FILL_SOURCE "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }\n"

enum {
    // The usual buffer holds this many ints, and the usual fault is to write one more.
    LENGTH = 4,
    // Ints behind a buffer that belong to nobody, so that an unchecked overrun does no harm.
    SLACK = 64,
};

// `length` ints of zero. It is a sub-buffer, so that what lies behind it can be seen.
static inline cl_mem make_buffer(size_t length) {
    void *zeros = calloc(length + SLACK, sizeof(cl_int));
    cl_mem whole = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, (length + SLACK) * sizeof(cl_int), zeros);
    free(zeros);
    cl_buffer_region region = {0, length * sizeof(cl_int)};
    return CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

// An int of a buffer from make_buffer(), or of the slack behind it.
static inline cl_int peek(cl_mem buffer, size_t index) {
    cl_mem whole;
    cl_int value;
    CHECK(clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof whole, &whole, NULL));
    CHECK(clEnqueueReadBuffer(queue, whole, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
    return value;
}

static inline cl_kernel kernel_of(cl_program program, const char *name) {
    return CREATE(clCreateKernel, program, name);
}

static inline cl_kernel fill_kernel(void) {
    return kernel_of(build(FILL_SOURCE, ""), "fill");
}

// Groups of one, so that the driver compiles a kernel only once for all sizes.
static inline cl_event enqueue_after(cl_command_queue to, cl_kernel kernel, size_t work_items, cl_event before) {
    size_t one = 1;
    cl_event event;
    CHECK(clEnqueueNDRangeKernel(to, kernel, 1, NULL, &work_items, &one, before != NULL, before ? &before : NULL, &event));
    return event;
}

static inline void launch(cl_kernel kernel, size_t work_items) {
    CHECK(clReleaseEvent(enqueue_after(queue, kernel, work_items, NULL)));
    CHECK(clFinish(queue));
}

// Runs a kernel like `fill` over a fresh buffer, and prints the last int and the one behind it:
// "1 0" unless an overrun went ahead.
static inline void fill_and_print(cl_kernel kernel, size_t work_items) {
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    launch(kernel, work_items);
    printf("%d %d\n", peek(buffer, LENGTH - 1), peek(buffer, LENGTH));
}

static inline void overrun(cl_kernel kernel) {
    fill_and_print(kernel, LENGTH + 1);
}

// For callbacks, which may come on any thread. The harness ends a wait that never does.
static inline void wait_until(atomic_bool *flag) {
    while (!*flag) usleep(1000);
}

static inline void write_file(const char *path, const void *contents, size_t size) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(contents, 1, size, file) == size && fclose(file) == 0);
}

static const char *program_path;

typedef struct {
    const char *name;
    void (*run)(void);
} Scenario;

#define SCENARIO(function) {#function, function}

#define MAIN(...)                                                         \
    int main(int count, char **arguments) {                               \
        static const Scenario scenarios[] = {__VA_ARGS__};                \
        REQUIRE(count == 2);                                              \
        program_path = arguments[0];                                      \
        setvbuf(stdout, NULL, _IOLBF, 0);                                 \
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) { \
            if (!same(scenarios[i].name, arguments[1])) continue;         \
            open_device();                                                \
            scenarios[i].run();                                           \
            return 0;                                                     \
        }                                                                 \
        fail("no scenario", arguments[1]);                                \
    }
