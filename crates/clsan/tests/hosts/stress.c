// Many threads, many faults, little stack, and sources at the limits.
#include <pthread.h>
#include <signal.h>

#include "host.h"

enum { THREADS = 8, LAUNCHES_EACH = 12500, MILLION = 1000000 };

// One launch in a hundred goes past the end. Each thread has a queue, a kernel and a buffer of its own.
static void *launch_many(void *program) {
    cl_command_queue own = CREATE(clCreateCommandQueue, context, device, 0);
    cl_kernel kernel = kernel_of(program, "put");
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    for (int i = 0; i < LAUNCHES_EACH; i++) {
        size_t one = 1;
        SET(kernel, 1, (cl_int)(i % 100 == 50 ? LENGTH : i % LENGTH));
        CHECK(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
        if (i % 250 == 0) CHECK(clFinish(own));
    }
    CHECK(clFinish(own));
    printf("%d %d\n", peek(buffer, 0) + peek(buffer, 1) + peek(buffer, 2) + peek(buffer, 3), peek(buffer, LENGTH));
    return NULL;
}

static void threads(void) {
    cl_program program = build("kernel void put(global int *out, int at) { out[at] += 1; }", "");
    pthread_t all[THREADS];
    for (int i = 0; i < THREADS; i++) REQUIRE(!pthread_create(&all[i], NULL, launch_many, program));
    for (int i = 0; i < THREADS; i++) REQUIRE(!pthread_join(all[i], NULL));
}

static void million_faults(void) {
    fill_and_print(fill_kernel(), LENGTH + MILLION);
}

static void killed(void) {
    overrun(fill_kernel());
    raise(SIGKILL);
}

// `middle` stands `times` times between the other two.
static char *repeated(const char *start, const char *middle, size_t times, const char *end) {
    char *text = malloc(strlen(start) + times * strlen(middle) + strlen(end) + 1), *at = stpcpy(text, start);
    while (times--) at = stpcpy(at, middle);
    strcpy(at, end);
    return text;
}

static void *overrun_on_this_thread(void *kernel) {
    overrun(kernel);
    return NULL;
}

static void small_stack(void) {
    char *source = repeated("kernel void fill(global int *out) { int i = get_global_id(0); out[i] = 1", " + i - i", 1500, "; }");
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 64 << 10));
    REQUIRE(!pthread_create(&thread, &attributes, overrun_on_this_thread, kernel_of(build(source, ""), "fill")));
    REQUIRE(!pthread_join(thread, NULL));
}

static void too_large(void) {
    fill_and_print(kernel_of(build(repeated(FILL_SOURCE "/*", "thirty-two bytes of a comment ..", 1 << 20, "*/"), ""), "fill"), LENGTH);
}

MAIN(SCENARIO(threads), SCENARIO(million_faults), SCENARIO(killed), SCENARIO(small_stack), SCENARIO(too_large))
