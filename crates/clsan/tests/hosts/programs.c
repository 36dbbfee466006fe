// The ways to turn source into kernels.
#include "host.h"

static void plain_overrun(void) {
    overrun(fill_kernel());
}

static void source_from_file(void) {
    overrun(kernel_of(build(read_file("kernels/fill.cl", NULL), ""), "fill"));
}

static void source_in_pieces(void) {
    const char *pieces[] = {"// caf\xe9\nkernel void fi", "ll(global int *out) {\nIGNORED", "out[get_global_id(0)] = 1; }"};
    size_t lengths[] = {0, strlen(pieces[1]) - strlen("IGNORED"), 0};
    overrun(kernel_of(built(CREATE(clCreateProgramWithSource, context, 3, pieces, lengths), NULL), "fill"));
}

static void syntax_error(void) {
    cl_program program = from_source("kernel void broken(global int *out) {\n    out[0] = 1\n}\n");
    printf("status %d\n", clBuildProgram(program, 0, NULL, "", NULL, NULL));
    // What comes before the position is the name of a temporary file.
    const char *complaint = strstr(build_log(program), ":2:");
    REQUIRE(complaint);
    printf("%.*s\n", (int)strcspn(complaint, "\n"), complaint);
}

// Each macro that the driver defines sets a bit of the result.
static void driver_macros(void) {
    const char *source = "kernel void fill(global int *out) {\n"
                         "    int bits = __OPENCL_VERSION__ << 8;\n"
                         "#if __OPENCL_C_VERSION__ > 120\n bits |= 1;\n#endif\n"
                         "#ifdef cl_khr_fp64\n bits |= 2;\n#endif\n"
                         "#if defined(__x86_64__) || defined(__aarch64__)\n bits |= 4;\n#endif\n"
                         "#if __clang_major__ >= 10\n bits |= 8;\n#endif\n"
                         "#ifdef cl_nv_pragma_unroll\n bits |= 16;\n#endif\n"
                         "#ifdef __IMAGE_SUPPORT__\n bits |= 32;\n#endif\n"
                         "    out[get_global_id(0)] = bits;\n"
                         "}\n";
    fill_and_print(kernel_of(build(source, ""), "fill"), LENGTH);
    fill_and_print(kernel_of(build(source, "-cl-std=CL1.2"), "fill"), LENGTH);
}

static void header_deleted_after_build(void) {
    const char *header = "\nvoid put(global int *to) { to[get_global_id(0)] = 1; }\n";
    write_file("put.h", header, strlen(header));
    cl_program program = build("#include \"put.h\"\nkernel void fill(global int *out) { put(out); }", "-I .");
    REQUIRE(unlink("put.h") == 0 && chdir("/") == 0);
    overrun(kernel_of(program, "fill"));
}

static cl_program compiled(const char *source) {
    const char *name = "put.h";
    cl_program header = from_source("void put(global int *to, size_t at);\n#define VALUE 1\n");
    cl_program unit = from_source(source);
    if (clCompileProgram(unit, 0, NULL, "", 1, &header, &name, NULL, NULL) != CL_SUCCESS)
        fail("cannot compile", build_log(unit));
    CHECK(clReleaseProgram(header));
    return unit;
}

static cl_program caller_unit(void) {
    return compiled("#include \"put.h\"\nkernel void fill(global int *out) { put(out, get_global_id(0)); }\n");
}

static cl_program callee_unit(void) {
    return compiled("#include \"put.h\"\nvoid put(global int *to, size_t at) { to[at] = VALUE; }\n");
}

// Releases the inputs, as an application may.
static cl_program linked(const char *options, cl_uint count, const cl_program *inputs) {
    cl_program program = CREATE(clLinkProgram, context, 0, NULL, options, count, inputs, NULL, NULL);
    for (cl_uint i = 0; i < count; i++) CHECK(clReleaseProgram(inputs[i]));
    return program;
}

static void call_across_units(void) {
    overrun(kernel_of(linked("", 2, (cl_program[]){caller_unit(), callee_unit()}), "fill"));
}

static void call_into_library(void) {
    cl_program library = linked("-create-library", 1, (cl_program[]){callee_unit()});
    overrun(kernel_of(linked("", 2, (cl_program[]){library, caller_unit()}), "fill"));
}

static void rebuild(void) {
    cl_program program = from_source("kernel void fill(global int *out) { out[get_global_id(0) + SHIFT] = 5 + SHIFT; }");
    for (const char *const *options = (const char *[]){"-DSHIFT=0", "-DSHIFT=1", NULL}; *options; options++) {
        cl_kernel kernel = kernel_of(built(program, *options), "fill");
        fill_and_print(kernel, LENGTH);
        CHECK(clReleaseKernel(kernel));
    }
}

static cl_mem filled_in_callback;

static void launch_when_built(cl_program program, void *is_done) {
    cl_kernel kernel = kernel_of(program, "fill");
    SET(kernel, 0, filled_in_callback);
    enqueue_after(queue, kernel, LENGTH + 1, NULL);
    *(atomic_bool *)is_done = true;
}

static void launch_in_build_callback(void) {
    static atomic_bool is_done;
    filled_in_callback = make_buffer(LENGTH);
    CHECK(clBuildProgram(from_source(FILL_SOURCE), 0, NULL, "", launch_when_built, &is_done));
    wait_until(&is_done);
    printf("%d %d\n", peek(filled_in_callback, LENGTH - 1), peek(filled_in_callback, LENGTH));
}

// Asks for everything in which a twin differs from its original.
static void queries(void) {
    cl_program program = build(FILL_SOURCE, "-DUNUSED=1");
    cl_kernel kernel;
    CHECK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    size_t one = 1;
    printf("unset argument: %d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    fill_and_print(kernel, LENGTH);

    char text[4096];
    cl_uint number;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL));
    printf("source: %s", text);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof text, text, NULL));
    printf("kernels: %s\n", text);
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, NULL));
    printf("options: %s\n", text);
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof number, &number, NULL));
    printf("arguments: %u\n", number);
    printf("one argument too many: %d\n", clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    CHECK(clGetEventInfo(enqueue_after(queue, kernel, 1, NULL), CL_EVENT_COMMAND_TYPE, sizeof number, &number, NULL));
    printf("command: %#x\n", number);
    CHECK(clFinish(queue));
}

static void program_scope_variables(void) {
    cl_program program = from_source("global int counter = 5;\n"
                                     "kernel void count(void) { counter++; }\n"
                                     "kernel void fill(global int *out) { out[get_global_id(0)] = counter; }\n");
    if (clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL) != CL_SUCCESS) {
        puts("refused");
        return;
    }
    launch(kernel_of(program, "count"), 1);
    launch(kernel_of(program, "count"), 1);
    fill_and_print(kernel_of(program, "fill"), LENGTH);
}

MAIN(SCENARIO(plain_overrun), SCENARIO(source_from_file), SCENARIO(source_in_pieces), SCENARIO(syntax_error),
     SCENARIO(driver_macros), SCENARIO(header_deleted_after_build), SCENARIO(call_across_units),
     SCENARIO(call_into_library), SCENARIO(rebuild), SCENARIO(launch_in_build_callback), SCENARIO(queries),
     SCENARIO(program_scope_variables))
