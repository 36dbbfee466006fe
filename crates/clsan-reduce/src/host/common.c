#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_int status;

static void check(cl_int result, const char *what) {
    if (result == CL_SUCCESS) return;
    fprintf(stderr, "error %d from %s\n", (int)result, what);
    exit(2);
}
#define CHECK(call) check(call, #call)
#define CREATE(object, call) (object = call, check(status, #call))

/* Takes the device with that number or text in its name; without a choice, the usual one or else the first. */
static void open_device(const char *choice, const char *usual) {
    cl_platform_id platforms[16];
    cl_uint platform_count = 0, number = 0;
    char name[1024], version[1024], digits[16];
    int is_found = 0;
    CHECK(clGetPlatformIDs(16, platforms, &platform_count));
    for (cl_uint p = 0; p < platform_count && p < 16; p++) {
        cl_device_id devices[64];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count) != CL_SUCCESS) continue;
        for (cl_uint d = 0; d < count && d < 64 && !is_found; d++) {
            CHECK(clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL));
            sprintf(digits, "%u", ++number);
            if (choice && !choice[strspn(choice, "0123456789")]) is_found = !strcmp(choice, digits);
            else is_found = strstr(name, choice ? choice : usual) != NULL;
            if (is_found || (!choice && !device)) device = devices[d];
        }
    }
    if (!device) check(CL_DEVICE_NOT_FOUND, "the search for the device");
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version, version, NULL));
    printf("Device: %s, driver %s\n", name, version);
    fflush(stdout);
    CREATE(context, clCreateContext(NULL, 1, &device, NULL, NULL, &status));
}

static cl_program program_of(const char *text, size_t size) {
    cl_program program;
    CREATE(program, clCreateProgramWithSource(context, 1, &text, &size, &status));
    return program;
}

static void check_build(cl_program program, cl_int result) {
    size_t size = 0;
    if (program) clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log && size > 1 && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL))
        fprintf(stderr, "%s\n", log);
    free(log);
    check(result, "the build");
}
