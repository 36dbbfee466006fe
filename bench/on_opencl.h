// Runs kernels on the first device of the first platform. on_cuda.h has the same interface.
#pragma once
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <fstream>
#include <sstream>
#include <string>

#include "measure.h"

#define KERNEL(device, name) (device).kernel(#name)

using Buffer = cl_mem;
using Kernel = cl_kernel;

struct Device {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_int error;

    Device() {
        cl_platform_id platform;
        char name[256];
        CHECK(clGetPlatformIDs(1, &platform, nullptr));
        CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
        CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, nullptr));
        printf("device %s\n", name);
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
        CHECK(error);
        queue = clCreateCommandQueue(context, device, 0, &error);
        CHECK(error);
    }

    void build(const char *path) {
        std::stringstream file;
        CHECK(!(file << std::ifstream(path).rdbuf()));
        build_text(file.str());
    }

    void build_text(const std::string &text) {
        const char *source = text.c_str();
        program = clCreateProgramWithSource(context, 1, &source, nullptr, &error);
        CHECK(error);
        CHECK(clBuildProgram(program, 1, &device, "-I .", nullptr, nullptr));
    }

    Kernel kernel(const char *name) {
        Kernel kernel = clCreateKernel(program, name, &error);
        CHECK(error);
        return kernel;
    }

    Buffer allocate(size_t bytes) {
        Buffer buffer = clCreateBuffer(context, 0, bytes, nullptr, &error);
        CHECK(error);
        return buffer;
    }

    template <class T> Buffer upload(const std::vector<T> &values) {
        size_t bytes = values.size() * sizeof(T);
        Buffer buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)values.data(), &error);
        CHECK(error);
        return buffer;
    }

    template <class T> std::vector<T> download(Buffer buffer, size_t count) {
        std::vector<T> values(count);
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(T), values.data(), 0, nullptr, nullptr));
        return values;
    }

    template <class... Arguments> void set(Kernel kernel, Arguments... arguments) {
        cl_uint index = 0;
        for (cl_int result : {clSetKernelArg(kernel, index++, sizeof arguments, &arguments)...}) CHECK(result);
    }

    void enqueue(Kernel kernel, Range range) {
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, range.global, range.local, 0, nullptr, nullptr));
    }

    void finish() { CHECK(clFinish(queue)); }

    // Writes one byte of a buffer again.
    template <class Value> void rewrite(Value) {}
    void rewrite(Buffer buffer) {
        char byte;
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1, 1, &byte, 0, nullptr, nullptr));
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 1, 1, &byte, 0, nullptr, nullptr));
        finish();
    }

    template <class... Arguments> double time(int runs, Kernel kernel, Range range, Arguments... arguments) {
        set(kernel, arguments...);
        // With this set, no launch can be settled by what its buffers held in an earlier one.
        bool has_new_data = getenv("NEW_DATA");
        auto prepare = [&] { has_new_data ? (rewrite(arguments), ...) : void(); };
        return median_ms(runs, [&] { enqueue(kernel, range), finish(); }, prepare);
    }
};
