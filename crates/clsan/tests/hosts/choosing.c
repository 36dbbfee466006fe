// Ways in which a program picks its device. Each prints the name and type of what it got.
#include "../support/opencl.h"

static void print(cl_device_id chosen) {
    char name[256];
    cl_device_type type;
    CHECK(clGetDeviceInfo(chosen, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(chosen, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    printf("%s %s\n", strtok(name, "-"), type == CL_DEVICE_TYPE_GPU ? "GPU" : "CPU");
}

static void launch_on(cl_device_id chosen) {
    use_device(chosen);
    cl_kernel kernel = CREATE(clCreateKernel, build("kernel void idle(void) {}", ""), "idle");
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    CHECK(clFinish(queue));
    print(chosen);
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    cl_platform_id platforms[4];
    cl_device_id devices[4];
    cl_uint platform_count, device_count;
    if (clGetPlatformIDs(4, platforms, &platform_count) != CL_SUCCESS) return 0;
    if (same(arguments[1], "list")) {
        for (cl_uint i = 0; i < platform_count; i++) {
            CHECK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &device_count));
            CHECK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, device_count, devices, NULL));
            for (cl_uint k = 0; k < device_count; k++) print(devices[k]);
        }
    } else if (same(arguments[1], "first_gpu")) {
        if (clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_GPU, 1, devices, NULL) == CL_SUCCESS) launch_on(devices[0]);
    } else {
        size_t size;
        cl_context any = CREATE(clCreateContextFromType, NULL, CL_DEVICE_TYPE_GPU, NULL, NULL);
        CHECK(clGetContextInfo(any, CL_CONTEXT_DEVICES, sizeof devices, devices, &size));
        REQUIRE(size == sizeof *devices);
        launch_on(devices[0]);
    }
    return 0;
}
