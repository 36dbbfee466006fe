// What every host program in the tests needs. A program that goes wrong exits with status 3, which
// clsan itself never uses.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail("does not hold", #condition))
#define CHECK(call) check_status((call), #call)

// Calls a function whose last parameter receives the status.
#define CREATE(function, ...)                                  \
    ({                                                         \
        cl_int status_;                                        \
        __auto_type created_ = function(__VA_ARGS__, &status_); \
        check_status(status_, #function);                      \
        created_;                                              \
    })

#define SET(kernel, index, value)                                    \
    ({                                                               \
        __auto_type value_ = (value);                                \
        CHECK(clSetKernelArg(kernel, index, sizeof value_, &value_)); \
    })

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline _Noreturn void fail(const char *problem, const char *subject) {
    fprintf(stderr, "%s: %s\n", problem, subject);
    exit(3);
}

static inline void check_status(cl_int status, const char *call) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "status %d, ", status);
    fail("failed", call);
}

static inline bool same(const char *first, const char *second) {
    return strcmp(first, second) == 0;
}

// The contents, with a NUL after them. `size` may be NULL.
static inline char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) fail("cannot read", path);
    fseek(file, 0, SEEK_END);
    size_t length = ftell(file);
    rewind(file);
    char *contents = calloc(length + 1, 1);
    REQUIRE(fread(contents, 1, length, file) == length);
    fclose(file);
    if (size) *size = length;
    return contents;
}

static inline void use_device(cl_device_id chosen) {
    device = chosen;
    context = CREATE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = CREATE(clCreateCommandQueue, context, device, 0);
}

// The first device of the first platform.
static inline void open_device(void) {
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS) fail("no OpenCL platform", "run `cargo xtask setup`");
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    use_device(device);
}

// One a line: the platform's name, the device's extensions, and from OpenCL 3.0 on its features.
static inline void print_features(void) {
    static char text[1 << 14];
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text, text, NULL));
    puts(text);
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    for (char *name = strtok(text, " "); name; name = strtok(NULL, " ")) puts(name);
    cl_name_version features[256];
    size_t bytes;
    if (clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, &bytes) != CL_SUCCESS) return;
    for (size_t i = 0; i < bytes / sizeof *features; i++) puts(features[i].name);
}

static inline cl_program from_source(const char *source) {
    return CREATE(clCreateProgramWithSource, context, 1, &source, NULL);
}

static inline const char *build_log(cl_program program) {
    static char log[1 << 16];
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    return log;
}

static inline cl_program built(cl_program program, const char *options) {
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) != CL_SUCCESS) fail("cannot build", build_log(program));
    return program;
}

static inline cl_program build(const char *source, const char *options) {
    return built(from_source(source), options);
}
