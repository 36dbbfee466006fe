// Launches to capture and replay.
#include <sys/stat.h>

#include "host.h"

typedef struct {
    cl_int factor;
    cl_char tag;
    cl_float bias;
} Scale;

#define SCALE_TYPE "typedef struct { int factor; char tag; float bias; } Scale;\n"

static void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

static cl_kernel kernel_in_file(const char *path, const char *text, const char *options, const char *name) {
    write_text(path, text);
    return kernel_of(build(text, options), name);
}

// 0, 1, 2 and so on.
static cl_int *counting(size_t length) {
    cl_int *values = calloc(length, sizeof *values);
    for (size_t i = 0; i < length; i++) values[i] = i;
    return values;
}

static cl_mem counting_buffer(size_t length, cl_mem_flags flags) {
    return CREATE(clCreateBuffer, context, flags | CL_MEM_COPY_HOST_PTR, length * sizeof(cl_int), counting(length));
}

static cl_mem part_of(cl_mem whole, size_t start, size_t size, cl_mem_flags flags) {
    cl_buffer_region region = {start, size};
    return CREATE(clCreateSubBuffer, whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

static void print_int(cl_mem buffer, size_t index) {
    cl_int value;
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL, NULL));
    printf("%d\n", value);
}

// One argument of each kind, and headers that are gone after the build.
static void every_kind(void) {
    mkdir("include", 0777);
    write_text("include/scale.h", "#include \"step.h\"\n" SCALE_TYPE);
    write_text("include/step.h", "#define STEP 100\n");
    cl_kernel kernel = kernel_in_file("mix.cl",
        "#include \"scale.h\"\n"
        "typedef struct { global int *values; int count; } Node;\n"
        "kernel void mix_all(global Scale *out, global int *low, global const int *high, global int *again,\n"
        "                    Scale scale, local int *tile, global int *nothing, read_only image2d_t picture,\n"
        "                    sampler_t sampler, write_only image2d_t canvas, global float3 *own, global Node *nodes,\n"
        "                    read_only image1d_buffer_t strip) {\n"
        "    int i = get_global_id(0) - 2, l = get_local_id(0);\n"
        "    tile[l] = i + STEP;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    low[32 + i] = tile[1 - l] + (nothing == 0);\n"
        "    again[i] += BONUS;\n"
        "    float4 texel = read_imagef(picture, sampler, (float2)(1.125f + i * 0.25f, 0.75f));\n"
        "    write_imageui(canvas, (int2)(i, 1), (uint4)(i, 2, 3, read_imagei(strip, i).x));\n"
        "    out[i] = (Scale){high[i] * scale.factor + low[i], scale.tag, texel.x + scale.bias};\n"
        "    own[i].z += i;\n"
        "    nodes[-1].values[i] *= nodes[-1].count;\n"
        "}\n",
        "-I include -DBONUS=7", "mix_all");
    REQUIRE(unlink("include/scale.h") == 0 && unlink("include/step.h") == 0);

    cl_mem whole = counting_buffer(4096, 0), low = part_of(whole, 512, 256, 0);
    cl_mem out = CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4 * sizeof(Scale), calloc(4, sizeof(Scale)));
    static Scale scale = {3, 'k', 0.5f};
    cl_float shades[8] = {0, 1, 2, 3, 10, 11, 12, 13};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
    cl_image_format grey = {CL_R, CL_FLOAT}, color = {CL_RGBA, CL_UNSIGNED_INT8}, ints = {CL_R, CL_SIGNED_INT32};
    cl_image_desc line = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4, .buffer = counting_buffer(8, 0)};
    static _Alignas(4096) cl_float own[4 + 16];
    struct { cl_int *values, count; } *nodes = clSVMAlloc(context, CL_MEM_READ_WRITE, 2 * sizeof *nodes, 0), first[2] = {0};
    first[0].values = clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * sizeof(cl_int), 0);
    first[0].count = 5;
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, nodes, first, sizeof first, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, first[0].values, counting(4), 4 * sizeof(cl_int), 0, NULL, NULL));

    SET(kernel, 0, out);
    SET(kernel, 1, low);
    SET(kernel, 2, part_of(whole, 640, 256, CL_MEM_READ_ONLY));
    SET(kernel, 3, low);
    SET(kernel, 4, scale);
    CHECK(clSetKernelArg(kernel, 5, 2 * sizeof(cl_int), NULL));
    SET(kernel, 6, (cl_mem)NULL);
    SET(kernel, 7, CREATE(clCreateImage, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, &grey, &shape, shades));
    SET(kernel, 8, CREATE(clCreateSampler, context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST));
    SET(kernel, 9, CREATE(clCreateImage, context, CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, &color, &shape, calloc(8, 4)));
    SET(kernel, 10, CREATE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_HOST_NO_ACCESS, 16 * sizeof *own, own + 4));
    CHECK(clSetKernelArgSVMPointer(kernel, 11, nodes + 1));
    CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(void *), &first[0].values));
    SET(kernel, 12, CREATE(clCreateImage, context, CL_MEM_READ_ONLY, &ints, &line, NULL));
    size_t offset = 2, global = 4, local = 2;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, 0, NULL, NULL));
    print_int(out, 3);
}

// Two units, an embedded header, a header by its absolute path, and one that this device skips.
static void linked(void) {
    char options[4200] = "-DWHERE=<";
    REQUIRE(getcwd(options + strlen(options), 4096));
    strcat(options, "/far.h>");
    write_text("far.h", "int twice(int x) { int zeros[3] = {0}; return 2 * x + zeros[x]; }\n");
    write_text("vendor.h", "#define BASE 1000\n");
    cl_program header = from_source("int twice(int x);\n"), units[] = {
        from_source("#include WHERE\n"),
        from_source("#include \"api/twice.h\"\n#ifdef VENDOR\n#include \"vendor.h\"\n#else\n#define BASE 0\n#endif\n"
                    "kernel void doubled(global int *out) { out[get_global_id(0)] = BASE + twice(get_global_id(0)); }\n"),
    };
    const char *name = "api/twice.h";
    CHECK(clCompileProgram(units[0], 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    CHECK(clCompileProgram(units[1], 0, NULL, "", 1, &header, &name, NULL, NULL));
    cl_kernel kernel = kernel_of(CREATE(clLinkProgram, context, 0, NULL, NULL, 2, units, NULL, NULL), "doubled");
    REQUIRE(unlink("far.h") == 0);
    fill_and_print(kernel, LENGTH);
    REQUIRE(unlink("vendor.h") == 0);
}

// Two kernels that take the same struct.
static void structs(void) {
    const char *text = SCALE_TYPE
        "kernel void scaled(global int *out, Scale scale, int shift) {\n"
        "    out[get_global_id(0)] = get_global_id(0) * scale.factor + shift;\n"
        "}\n"
        "kernel void biased(global int *out, Scale scale, int shift) {\n"
        "    out[get_global_id(0)] = 10 * scale.bias + shift;\n"
        "}\n";
    write_text("structs.cl", text);
    cl_program program = build(text, "");
    for (int i = 0; i < 2; i++) {
        cl_kernel kernel = kernel_of(program, i ? "biased" : "scaled");
        SET(kernel, 1, ((Scale){3, 'k', 0.5f}));
        SET(kernel, 2, (cl_int)0);
        fill_and_print(kernel, 4);
    }
}

// Launches 2 and 3 write past the end, and launch 4 reads past it.
static void faults(void) {
    cl_kernel kernel = kernel_in_file("shift.cl",
        "kernel void shift(global int *out, global const int *in) {\n"
        "    int i = get_global_id(0), value = in[i];\n"
        "    out[i] = value + 1;\n"
        "}\n", "", "shift");
    size_t lengths[][2] = {{4, 4}, {3, 4}, {2, 4}, {4, 3}, {4, 4}};
    for (int i = 0; i < 5; i++) {
        SET(kernel, 0, make_buffer(lengths[i][0]));
        SET(kernel, 1, counting_buffer(lengths[i][1], CL_MEM_READ_ONLY));
        launch(kernel, 4);
    }
}

// Each work-item reads what the one before it writes.
static void racy(void) {
    fill_and_print(kernel_in_file("racy.cl",
        "kernel void running_sum(global int *a) {\n"
        "    int i = get_global_id(0);\n"
        "    a[i] = 1 + (i > 0 ? a[i - 1] : 0);\n"
        "}\n", "", "running_sum"), LENGTH);
}

// Free of races, but its results depend on the order of its work-items.
static void tickets(void) {
    fill_and_print(kernel_of(build("kernel void draw(global int *a) { a[1 + get_global_id(0)] = atomic_inc(a); }", ""), "draw"), 3);
}

// Only the first half of the input is ever written.
static void half_written(void) {
    cl_kernel kernel = kernel_of(build("kernel void add(global int *a) { a[get_global_id(0)] += 1; }", ""), "add");
    cl_mem buffer = CREATE(clCreateBuffer, context, CL_MEM_READ_WRITE, 4 * sizeof(cl_int), NULL);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 2 * sizeof(cl_int), counting(2), 0, NULL, NULL));
    SET(kernel, 0, buffer);
    launch(kernel, 4);
}

// A small launch, one of 40 MiB, and another small one.
static void large(void) {
    cl_kernel kernel = fill_kernel();
    for (int i = 0; i < 3; i++) {
        size_t length = i == 1 ? 10 << 20 : LENGTH;
        cl_mem buffer = counting_buffer(length, 0);
        SET(kernel, 0, buffer);
        launch(kernel, 2);
        print_int(buffer, length - 1);
    }
}

// The first launch cannot start until the host has gone on, and the second is refused.
static void gated(void) {
    cl_kernel kernel = fill_kernel();
    cl_mem buffer = make_buffer(LENGTH);
    SET(kernel, 0, buffer);
    cl_event gate = CREATE(clCreateUserEvent, context);
    enqueue_after(queue, kernel, LENGTH, gate);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    size_t global = 1 << 20;
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &global, 0, NULL, NULL) != CL_SUCCESS);
    CREATE(clCreateUserEvent, context);
    launch(kernel, LENGTH);
    print_int(buffer, 0);
}

MAIN(SCENARIO(every_kind), SCENARIO(linked), SCENARIO(structs), SCENARIO(faults), SCENARIO(half_written),
     SCENARIO(racy), SCENARIO(tickets), SCENARIO(large), SCENARIO(gated))
