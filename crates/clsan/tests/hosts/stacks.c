// One launching function with several callers. `stacks.rs` looks lines up by their comments.
#include "host.h"

static cl_mem four_ints(void) {
    return CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4 * sizeof(cl_int), (cl_int[4]){0}); // creation
}

__attribute__((noinline)) static void enqueue(cl_kernel kernel, size_t work_items) {
    size_t one = 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &work_items, &one, 0, NULL, NULL)); // launch
}

static void second_caller_overruns(void) {
    cl_kernel kernel = fill_kernel();
    cl_mem buffer = four_ints();
    SET(kernel, 0, buffer);
    enqueue(kernel, 4);
    enqueue(kernel, 5); // caller
    enqueue(kernel, 4);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clFinish(queue));
}

static void allocation_overrun(void) {
    cl_kernel kernel = fill_kernel();
    cl_int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * sizeof(cl_int), 0); // allocation
    CHECK(clSetKernelArgSVMPointer(kernel, 0, shared + 1));
    enqueue(kernel, 4);
    CHECK(clFinish(queue));
}

MAIN(SCENARIO(second_caller_overruns), SCENARIO(allocation_overrun))
