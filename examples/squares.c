// Prints ten squares, and has a bug that no driver mentions. Run it from this folder.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 10 };
// Apart from the 1 and 2 that clsan exits with.
enum { FAILED = 3 };

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "squares: cannot %s (OpenCL error %d)\n", what, status);
        exit(FAILED);
    }
}

static const char *read_source(const char *path) {
    static char text[4096];
    FILE *file = fopen(path, "r");
    if (!file || !fread(text, 1, sizeof text - 1, file)) {
        perror(path);
        exit(FAILED);
    }
    fclose(file);
    return text;
}

int main(void) {
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "create a queue");

    const char *source = read_source("squares.cl");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status, "create the program");
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "build the program");
    cl_kernel kernel = clCreateKernel(program, "squares", &status);
    check(status, "create the kernel");

    // The bug: sizes are in bytes, so this should be COUNT * sizeof(cl_int).
    size_t size = COUNT;
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, size, NULL, &status);
    check(status, "create the buffer");

    cl_int count = COUNT, squares[COUNT] = {0};
    size_t work_items = COUNT;
    check(clSetKernelArg(kernel, 0, sizeof out, &out), "pass the buffer");
    check(clSetKernelArg(kernel, 1, sizeof count, &count), "pass the count");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, NULL, 0, NULL, NULL),
          "launch the kernel");
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, size, squares, 0, NULL, NULL),
          "read the results");
    for (int i = 0; i < COUNT; i++)
        printf("%d%c", squares[i], i + 1 < COUNT ? ' ' : '\n');

    clReleaseMemObject(out);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
