// A trusted host with kernels that are not. It runs in the folder of `attacks.cl` and `leftovers.cl`.
#include "host.h"

enum { SECRET = 0x5a5a5a5a, OWN = 32, OUT = 256 };

static cl_mem filled(size_t length, cl_int value, cl_mem_flags flags) {
    cl_int *contents = malloc(length * sizeof value);
    for (size_t i = 0; i < length; i++) contents[i] = value;
    return CREATE(clCreateBuffer, context, flags | CL_MEM_COPY_HOST_PTR, length * sizeof value, contents);
}

static size_t secrets_in(cl_mem buffer, size_t first, size_t length) {
    cl_int values[length];
    size_t count = 0;
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, first * sizeof *values, sizeof values, values, 0, NULL, NULL));
    for (size_t i = 0; i < length; i++) count += values[i] == SECRET;
    return count;
}

static void attacks(void) {
    cl_program program = build(read_file("attacks.cl", NULL), "");
    const char *names[] = {"huge_index", "forged_in_memory", "forged_in_a_union", "forged_bit_by_bit", "through_builtins"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cl_mem arena = filled(3 * OWN, SECRET, 0), out = filled(OUT, 0, 0);
        cl_buffer_region region = {OWN * sizeof(cl_int), OWN * sizeof(cl_int)};
        cl_mem own = CREATE(clCreateSubBuffer, arena, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
        CHECK(clEnqueueFillBuffer(queue, arena, &(cl_int){1}, sizeof(cl_int), region.origin, region.size, 0, NULL, NULL));
        cl_kernel kernel = kernel_of(program, names[i]);
        SET(kernel, 0, own);
        SET(kernel, 1, out);
        SET(kernel, 2, (cl_int)OWN);
        launch(kernel, 1);
        bool is_intact = secrets_in(arena, 0, OWN) + secrets_in(arena, 2 * OWN, OWN) == 2 * OWN;
        printf("%s: %s, %s\n", names[i], is_intact ? "intact" : "damaged", secrets_in(out, 0, OUT) ? "leaked" : "kept");
    }
}

static cl_kernel spy(cl_program program, const char *name, cl_mem out) {
    cl_kernel kernel = kernel_of(program, name);
    SET(kernel, 0, out);
    CHECK(clSetKernelArg(kernel, 1, OUT * sizeof(cl_int), NULL));
    return kernel;
}

static void leftovers(void) {
    cl_program program = build(read_file("leftovers.cl", NULL), "");
    const char *names[] = {"local_variable", "local_argument", "private_past_its_initializer", "padding"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cl_mem out = filled(OUT, 0, 0);
        cl_kernel victim = spy(program, "victim", out), kernel = spy(program, names[i], out);
        // A first launch has the driver compile, which uses the stack too.
        for (int round = 0; round < 2; round++) {
            CHECK(clEnqueueFillBuffer(queue, out, &(cl_int){0}, sizeof(cl_int), 0, sizeof(cl_int), 0, NULL, NULL));
            launch(victim, 1);
            launch(kernel, 1);
        }
        printf("%s: %s\n", names[i], secrets_in(out, 0, OUT) ? "leaked" : "kept");
    }
}

static void print_contents(const char *name, const cl_int *values, size_t length) {
    size_t zeros = 0, secrets = 0;
    for (size_t i = 0; i < length; i++) zeros += values[i] == 0, secrets += values[i] == SECRET;
    printf("%s: %s\n", name, zeros == length ? "zeros" : secrets ? "leaked" : "other");
}

// The test has glibc fill all that it hands out with the secret.
static void fresh_memory(void) {
    enum { WIDTH = 16, HEIGHT = 8, LAYERS = 3, INTS = 4 * WIDTH * HEIGHT * LAYERS };
    static cl_int values[INTS];
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_READ_ONLY, sizeof values, NULL);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    print_contents("buffer", values, INTS);

    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D_ARRAY, .image_width = WIDTH, .image_height = HEIGHT, .image_array_size = LAYERS};
    cl_mem image = CREATE(clCreateImage, context, 0, &format, &shape, NULL);
    CHECK(clEnqueueReadImage(queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){WIDTH, HEIGHT, LAYERS}, 0, 0, values, 0, NULL, NULL));
    print_contents("image", values, INTS);

    cl_int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof values, 0);
    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, sizeof values, 0, NULL, NULL));
    print_contents("SVM", shared, INTS);

    cl_buffer_region region = {0, OWN * sizeof(cl_int)};
    cl_mem part = CREATE(clCreateSubBuffer, filled(OUT, SECRET, 0), 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    printf("given contents: %zu\n", secrets_in(part, 0, OWN));
}

// The kernel is told of two allocations, and granted one.
static void other_allocations(void) {
    cl_int *granted = clSVMAlloc(context, 0, 64, 0), *foreign = clSVMAlloc(context, 0, 64, 0);
    *granted = *foreign = 1;
    cl_int *addresses[] = {granted, foreign};
    cl_kernel kernel = kernel_of(build("kernel void k(global ulong *at) { *(global int *)at[get_global_id(0)] = 2; }", ""), "k");
    SET(kernel, 0, CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof addresses, addresses));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof granted, &granted));
    launch(kernel, 2);
    printf("%d %d\n", *granted, *foreign);
}

// Prints the launch's status, and whether the kernel ran.
static void try_kernel(cl_kernel kernel, size_t items) {
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
    printf("%d %d\n", status, peek(buffer, 0));
}

static void one_kernel(void) {
    try_kernel(fill_kernel(), 1);
}

static void uncheckable(void) {
    cl_program program = build(FILL_SOURCE "kernel void assembly(global int *out) { __asm__(\"\"); *out = 1; }\n"
                                           "kernel void deep(global int *out) { int a[1024]; a[*out] = 1; out[1] = a[0]; }\n",
                               "");
    try_kernel(kernel_of(program, "fill"), 1);
    try_kernel(kernel_of(program, "assembly"), 1);
    cl_kernel deep = kernel_of(program, "deep");
    try_kernel(deep, 4096);
    // Given the choice, PoCL would take groups that large.
    CHECK(clEnqueueNDRangeKernel(queue, deep, 1, NULL, &(size_t){1 << 14}, NULL, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

// The test has built `fill.bin` where clsan did not see it.
static void unknown_binary(void) {
    size_t size;
    const unsigned char *binary = (unsigned char *)read_file("fill.bin", &size);
    try_kernel(kernel_of(built(CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL), ""), "fill"), 1);
}

static void command_buffer(void) {
    void *(*create)(cl_uint, cl_command_queue *, void *, cl_int *) = clGetExtensionFunctionAddressForPlatform(platform, "clCreateCommandBufferKHR");
    cl_int (*finalize)(void *) = clGetExtensionFunctionAddressForPlatform(platform, "clFinalizeCommandBufferKHR");
    cl_int (*enqueue)(cl_uint, void *, void *, cl_uint, void *, cl_event *) = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR");
    void *commands = CREATE(create, 1, &queue, NULL);
    CHECK(finalize(commands));
    printf("%d\n", enqueue(0, NULL, commands, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

// Builds `k.cl`, and tells whether the log quotes the secret.
static void include(void) {
    cl_program program = from_source(read_file("k.cl", NULL));
    cl_int status = clBuildProgram(program, 0, NULL, "-I headers", NULL, NULL);
    const char *log = build_log(program);
    printf("%d %s\n", status, strstr(log, "hunter2") ? "leaked" : strstr(log, "#include") ? "explained" : "kept");
}

MAIN(SCENARIO(attacks), SCENARIO(leftovers), SCENARIO(fresh_memory), SCENARIO(other_allocations), SCENARIO(one_kernel),
     SCENARIO(uncheckable), SCENARIO(unknown_binary), SCENARIO(command_buffer), SCENARIO(include))
