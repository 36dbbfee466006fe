// Launches that can be proved safe, and later ones of the same kernel that cannot.
#include <pthread.h>

#include "host.h"

enum { STEPS = 200, ARRAYS = 6, RACED_LAUNCHES = 2000 };

static void print_end(cl_mem buffer) {
    printf("%d %d\n", peek(buffer, LENGTH - 1), peek(buffer, LENGTH));
}

static cl_mem plain_buffer(cl_mem_flags flags, size_t length) {
    return CREATE(clCreateBuffer, context, flags, length * sizeof(cl_int), NULL);
}

static cl_kernel shift_kernel(cl_mem buffer, cl_int by) {
    const char *source = "kernel void shift(global int *out, int by, int value) { out[get_global_id(0) + by] = value; }";
    cl_kernel kernel = kernel_of(build(source, ""), "shift");
    SET(kernel, 0, buffer);
    SET(kernel, 1, by);
    SET(kernel, 2, (cl_int)1);
    return kernel;
}

static void safe(void) {
    fill_and_print(fill_kernel(), LENGTH);
}

static void recreated_kernels(void) {
    cl_program program = build(FILL_SOURCE, "");
    for (size_t i = 0; i < STEPS; i++) {
        cl_kernel kernel = kernel_of(program, "fill");
        cl_mem buffer = plain_buffer(0, LENGTH + i);
        SET(kernel, 0, buffer);
        launch(kernel, LENGTH);
        CHECK(clReleaseMemObject(buffer));
        CHECK(clReleaseKernel(kernel));
    }
}

// In each of the next scenarios, only the launch in the middle is faulty.

static void later_scalar(void) {
    cl_mem buffer = make_buffer(LENGTH);
    cl_kernel kernel = shift_kernel(buffer, 0);
    for (cl_int i = 0; i < 3; i++) {
        SET(kernel, 1, i % 2);
        launch(kernel, LENGTH);
    }
    print_end(buffer);
}

static void later_struct(void) {
    const char *source = "typedef struct { char tag; int by; } Shift;\n"
                         "kernel void shift(global int *out, Shift shift) { out[get_global_id(0) + shift.by] = 1; }";
    cl_kernel kernel = kernel_of(build(source, ""), "shift");
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    for (cl_int i = 0; i < 3; i++) {
        cl_int shift[] = {7, i % 2};
        CHECK(clSetKernelArg(kernel, 1, sizeof shift, shift));
        launch(kernel, LENGTH);
    }
    print_end(buffer);
}

static void later_range(void) {
    cl_mem buffer = make_buffer(LENGTH);
    cl_kernel kernel = shift_kernel(buffer, 0);
    for (size_t i = 0; i < 3; i++) launch(kernel, LENGTH + i % 2);
    print_end(buffer);
}

static void later_offset(void) {
    cl_mem buffer = make_buffer(LENGTH);
    cl_kernel kernel = shift_kernel(buffer, 0);
    for (size_t i = 0; i < 3; i++) {
        size_t offset = i % 2, size = LENGTH, one = 1;
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &size, &one, 0, NULL, NULL));
    }
    print_end(buffer);
}

static void later_buffer(void) {
    cl_mem buffers[] = {make_buffer(LENGTH + 1), make_buffer(LENGTH)};
    cl_kernel kernel = fill_kernel();
    for (int i = 0; i < 3; i++) {
        SET(kernel, 0, buffers[i % 2]);
        launch(kernel, LENGTH + 1);
    }
    print_end(buffers[1]);
}

// Drivers give the released handle to the next buffer, so the argument's bytes stay the same.
static void later_buffer_with_the_same_handle(void) {
    cl_kernel kernel = fill_kernel();
    for (int i = 0; i < 3; i++) {
        cl_mem buffer = plain_buffer(0, LENGTH + 1 - i % 2);
        SET(kernel, 0, buffer);
        launch(kernel, LENGTH + 1);
        CHECK(clReleaseMemObject(buffer));
    }
}

static void later_local_size(void) {
    const char *source = "kernel void stage(local int *tile) { tile[4] = 1; }";
    cl_kernel kernel = kernel_of(build(source, ""), "stage");
    for (int i = 0; i < 3; i++) {
        CHECK(clSetKernelArg(kernel, 0, (LENGTH + 1 - i % 2) * sizeof(cl_int), NULL));
        launch(kernel, 1);
    }
}

static void later_flags(void) {
    cl_kernel kernel = fill_kernel();
    for (int i = 0; i < 3; i++) {
        SET(kernel, 0, plain_buffer(i % 2 ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE, LENGTH));
        launch(kernel, LENGTH);
    }
}

static cl_kernel cast_kernel(void) {
    const char *source = "kernel void fill(global char *out) { ((global int *)out)[get_global_id(0)] = 1; }";
    return kernel_of(build(source, ""), "fill");
}

static void later_alignment(void) {
    cl_kernel kernel = cast_kernel();
    char *memory = clSVMAlloc(context, CL_MEM_READ_WRITE, SLACK, 0);
    for (int i = 0; i < 3; i++) {
        CHECK(clSetKernelArgSVMPointer(kernel, 0, memory + i % 2));
        launch(kernel, LENGTH);
    }
}

static void later_host_pointer(void) {
    cl_kernel kernel = cast_kernel();
    for (int i = 0; i < 3; i++) {
        char *memory = aligned_alloc(256, 256);
        SET(kernel, 0, CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, SLACK, memory + i % 2));
        launch(kernel, LENGTH);
    }
}

static cl_mem part_of(cl_mem whole, size_t start, size_t size) {
    return CREATE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, (&(cl_buffer_region){start, size}));
}

// The barrier is uniform only if the store cannot change the count. Three pairs are apart, and
// three share memory.
static void later_overlap(void) {
    enum { PART = 1024 };
    const char *source = "kernel void repeat(global int *out, global int *count) {\n"
                         "    for (int i = count[0]; i > 0; i--) { barrier(CLK_GLOBAL_MEM_FENCE); out[0] = 0; }\n"
                         "}\n";
    cl_kernel kernel = kernel_of(build(source, ""), "repeat");
    char *zeros = memset(aligned_alloc(PART, 2 * PART), 0, 2 * PART);
    cl_mem whole = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 2 * PART, zeros);
    cl_mem on_host = CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 2 * PART, zeros);
    cl_mem pairs[][2] = {
        {whole, on_host},
        {whole, whole},
        {part_of(whole, 0, PART), part_of(whole, PART, PART)},
        {whole, part_of(whole, PART, PART)},
        {part_of(on_host, 0, PART), part_of(on_host, PART, PART)},
        {on_host, CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, PART, zeros + PART)},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        size_t two = 2;
        SET(kernel, 0, pairs[i][0]);
        SET(kernel, 1, pairs[i][1]);
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &two, &two, 0, NULL, NULL));
    }
    CHECK(clFinish(queue));
}

// The value may be anything, but that says nothing of the shift.
static void step_counter(void) {
    cl_mem buffer = make_buffer(LENGTH);
    cl_kernel kernel = shift_kernel(buffer, 0);
    for (cl_int step = STEPS; step > 0; step--) {
        SET(kernel, 2, step);
        launch(kernel, LENGTH);
    }
    SET(kernel, 1, (cl_int)1);
    launch(kernel, LENGTH);
    print_end(buffer);
}

// The index is of no account while the flag is off.
static void scalar_that_comes_to_matter(void) {
    const char *source = "kernel void put(global int *out, int is_on, int at) { if (is_on) out[at] = 1; }";
    cl_kernel kernel = kernel_of(build(source, ""), "put");
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    for (cl_int i = 0; i < 2 * (LENGTH + 1); i++) {
        SET(kernel, 1, i / (LENGTH + 1));
        SET(kernel, 2, i % (LENGTH + 1));
        launch(kernel, 1);
    }
    print_end(buffer);
}

// No two launches are alike, nobody waits between them, and the last is faulty.
static void ever_changing_index(void) {
    enum { LAUNCHES = 40000 };
    cl_kernel kernel = shift_kernel(make_buffer(LAUNCHES - 1), 0);
    for (cl_int by = 0; by < LAUNCHES; by++) {
        SET(kernel, 1, by);
        CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    }
    CHECK(clFinish(queue));
}

// Each launch overruns another array, twice over.
static void each_site_in_turn(void) {
    const char *source = "kernel void spread(global int *a, global int *b, global int *c,\n"
                         "                   global int *d, global int *e, global int *f) {\n"
                         "    a[4] = 1; b[4] = 1; c[4] = 1; d[4] = 1; e[4] = 1; f[4] = 1;\n"
                         "}\n";
    cl_kernel kernel = kernel_of(build(source, ""), "spread");
    for (cl_uint turn = 0; turn < 2 * ARRAYS; turn++) {
        for (cl_uint i = 0; i < ARRAYS; i++) SET(kernel, i, make_buffer(LENGTH + (i != turn % ARRAYS)));
        launch(kernel, 1);
    }
}

static void gather(void) {
    const char *source = "kernel void gather(global int *out, global int *in, global int *order) {\n"
                         "    size_t i = get_global_id(0);\n"
                         "    out[i] = in[order[i]];\n"
                         "}\n";
    cl_kernel kernel = kernel_of(build(source, ""), "gather");
    for (cl_uint i = 0; i < 3; i++) SET(kernel, i, make_buffer(LENGTH));
    for (int i = 0; i < STEPS; i++) launch(kernel, LENGTH);
}

static void gather_in_two_processes(void) {
    char command[4096];
    snprintf(command, sizeof command, "'%s' gather", program_path);
    REQUIRE(system(command) == 0);
    gather();
}

static atomic_bool has_race_ended;

static void *keep_changing_the_shift(void *kernel) {
    for (cl_int i = 0; !has_race_ended; i++) SET(kernel, 1, i % 2);
    return NULL;
}

// Whichever value a launch gets, it must be the one that it was judged by.
static void arguments_change_under_a_launch(void) {
    cl_mem buffer = make_buffer(LENGTH);
    cl_kernel kernel = shift_kernel(buffer, 0);
    launch(kernel, LENGTH);
    SET(kernel, 1, (cl_int)1);
    launch(kernel, LENGTH);
    pthread_t other;
    REQUIRE(pthread_create(&other, NULL, keep_changing_the_shift, kernel) == 0);
    for (int i = 2; i < RACED_LAUNCHES; i++) CHECK(clReleaseEvent(enqueue_after(queue, kernel, LENGTH, NULL)));
    has_race_ended = true;
    REQUIRE(pthread_join(other, NULL) == 0);
    print_end(buffer);
}

static void released_buffer(void) {
    const char *source = "kernel void ignore(global int *unused) {}";
    cl_kernel kernel = kernel_of(build(source, ""), "ignore");
    // The held launch keeps the driver's object alive, so that the last one is harmless.
    cl_mem buffer = plain_buffer(0, LENGTH);
    SET(kernel, 0, buffer);
    launch(kernel, 1);
    cl_event gate = CREATE(clCreateUserEvent, context);
    enqueue_after(queue, kernel, 1, gate);
    CHECK(clReleaseMemObject(buffer));
    enqueue_after(queue, kernel, 1, NULL);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

static void invalid_ranges(void) {
    cl_kernel kernel = shift_kernel(make_buffer(LENGTH), 0);
    size_t length = LENGTH, zero = 0, three = 3, huge = 1 << 30;
    const size_t *unreadable = (size_t *)8;
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 0, unreadable, unreadable, unreadable, 0, NULL, NULL));
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 4, unreadable, unreadable, unreadable, 0, NULL, NULL));
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &zero, NULL, 0, NULL, NULL));
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &length, &three, 0, NULL, NULL));
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &huge, &huge, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

MAIN(SCENARIO(safe), SCENARIO(recreated_kernels), SCENARIO(later_scalar), SCENARIO(later_struct),
     SCENARIO(later_range), SCENARIO(later_offset), SCENARIO(later_buffer),
     SCENARIO(later_buffer_with_the_same_handle), SCENARIO(later_local_size), SCENARIO(later_flags),
     SCENARIO(later_alignment), SCENARIO(later_host_pointer), SCENARIO(step_counter),
     SCENARIO(scalar_that_comes_to_matter), SCENARIO(ever_changing_index), SCENARIO(each_site_in_turn),
     SCENARIO(gather), SCENARIO(gather_in_two_processes), SCENARIO(arguments_change_under_a_launch),
     SCENARIO(later_overlap), SCENARIO(released_buffer), SCENARIO(invalid_ranges))
