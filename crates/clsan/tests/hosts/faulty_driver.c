// An ICD that is PoCL with one fault, since PoCL itself enforces few limits and seldom crashes.
//
// REAL_DRIVER names PoCL's library. DRIVER_FAULT is one of these, and only twins suffer from it:
//
//   work-group-size, out-of-resources   launches are refused with that status
//   build-fails, build-aborts           in clBuildProgram
//   first-twin-fails                    the first launch that waits for nothing is taken, and ends with an error
//   twin-dies                           in the enqueue
//   local-memory                        kernels need more than any device has; launching one aborts
//   parameter-size=N                    arguments may take N bytes, and launches with more are refused
//   shadows-fail                        twins that have shadows do not build
//   memory=N                            buffers may take N bytes in all, whoever makes them
//   no-wide-atomics                     the device has no 64-bit atomics
//   no-svm, big-endian                  the device says so
//
// These strike any program whose source holds the text in DRIVER_TRIGGER:
//
//   compiler-crashes, compiler-exits    in clBuildProgram, after printing a line
//   compiler-hangs                      likewise, with a child whose id it prints
//   binary-crashes                      when the binary is asked for
//
// These strike the kernel that DRIVER_TRIGGER names, unless it was built with -cl-opt-disable:
//
//   zeroed-argument=N                   its argument N arrives as zeros
//   launch-crashes                      in the enqueue, unless it is a twin
//   launch-hangs                        likewise
//   last-group-lost                     of a launch in one dimension
//   groups-reversed                     no fault, but another order than PoCL's. It spares twins, which need group ids
//
// With open-crashes, the driver does not survive being loaded.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 64 };

static cl_icd_dispatch real;
static void *(*real_look_up)(const char *);
static const char *fault;
static size_t parameter_limit, memory_limit;
static atomic_size_t memory_in_use;
// The tests have one twin kernel at a time.
static size_t twin_argument_sizes[MAX_ARGUMENTS];

static bool fault_is(const char *name) {
    return strcmp(fault, name) == 0;
}

static void crash(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    abort();
}

static bool source_holds(cl_program program, const char *text) {
    size_t size = 0;
    real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
    char *source = calloc(size + 1, 1);
    real.clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL);
    bool holds = strstr(source, text);
    free(source);
    return holds;
}

static bool is_twin_program(cl_program program) {
    return source_holds(program, "__clsan_log");
}

static bool strikes(const char *name, cl_program program) {
    return fault_is(name) && source_holds(program, getenv("DRIVER_TRIGGER"));
}

static void break_compiler(cl_program program) {
    if (strikes("compiler-crashes", program)) {
        fprintf(stderr, "assertion failed: \033[2Jnot a pointer\n");
        crash();
    }
    if (strikes("compiler-exits", program)) {
        printf("fatal error: cannot select\n");
        exit(0);
    }
    if (strikes("compiler-hangs", program)) {
        pid_t child = fork();
        if (child) fprintf(stderr, "waiting for %d\n", child);
        for (;;) pause();
    }
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void *value, size_t *needed) {
    if (name == CL_PROGRAM_BINARY_SIZES && strikes("binary-crashes", program)) crash();
    return real.clGetProgramInfo(program, name, size, value, needed);
}

static bool is_twin(cl_kernel kernel) {
    cl_program program;
    return real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL) == CL_SUCCESS &&
           is_twin_program(program);
}

static bool strikes_kernel(const char *name, cl_kernel kernel) {
    if (!fault_is(name)) return false;
    char own_name[256] = "", options[4096] = "";
    cl_program program;
    cl_device_id device;
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof own_name, own_name, NULL);
    real.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    real.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof device, &device, NULL);
    real.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof options, options, NULL);
    return strcmp(own_name, getenv("DRIVER_TRIGGER")) == 0 && !strstr(options, "-cl-opt-disable");
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                            void (*notify)(cl_program, void *), void *data) {
    break_compiler(program);
    if (is_twin_program(program)) {
        if (fault_is("build-aborts")) crash();
        if (fault_is("build-fails")) return CL_BUILD_PROGRAM_FAILURE;
        if (fault_is("shadows-fail") && source_holds(program, "__clsan_with_marks")) return CL_BUILD_PROGRAM_FAILURE;
    }
    return real.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *needed) {
    cl_int status = real.clGetDeviceInfo(device, name, size, value, needed);
    if (status == CL_SUCCESS && value && name == CL_DEVICE_MAX_PARAMETER_SIZE && parameter_limit)
        *(size_t *)value = parameter_limit;
    bool is_denied = (name == CL_DEVICE_SVM_CAPABILITIES && fault_is("no-svm")) ||
                     (name == CL_DEVICE_ENDIAN_LITTLE && fault_is("big-endian"));
    if (status == CL_SUCCESS && value && is_denied) memset(value, 0, size);
    if (status == CL_SUCCESS && value && name == CL_DEVICE_EXTENSIONS && fault_is("no-wide-atomics"))
        *strstr(value, "int64_base_atomics") = '_';
    return status;
}

static void forget_buffer(cl_mem buffer, void *size) {
    (void)buffer;
    memory_in_use -= (size_t)size;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    if (memory_in_use + size > memory_limit) {
        if (status) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem buffer = real.clCreateBuffer(context, flags, size, host, status);
    if (buffer && real.clSetMemObjectDestructorCallback(buffer, forget_buffer, (void *)size) == CL_SUCCESS) memory_in_use += size;
    return buffer;
}

static cl_int get_work_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                  void *value, size_t *needed) {
    cl_int status = real.clGetKernelWorkGroupInfo(kernel, device, name, size, value, needed);
    if (status == CL_SUCCESS && value && name == CL_KERNEL_LOCAL_MEM_SIZE && fault_is("local-memory") && is_twin(kernel))
        *(cl_ulong *)value = (cl_ulong)1 << 40;
    return status;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    if (index < MAX_ARGUMENTS && is_twin(kernel)) twin_argument_sizes[index] = size;
    static const char zeros[256];
    char zeroing[32];
    snprintf(zeroing, sizeof zeroing, "zeroed-argument=%u", index);
    if (size <= sizeof zeros && strikes_kernel(zeroing, kernel)) value = zeros;
    return real.clSetKernelArg(kernel, index, size, value);
}

static bool are_arguments_too_large(void) {
    size_t total = 0;
    for (int i = 0; i < MAX_ARGUMENTS; i++) total += twin_argument_sizes[i];
    return parameter_limit && total > parameter_limit;
}

static cl_int fail_event(cl_command_queue queue, cl_event *event) {
    cl_context context;
    real.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    *event = real.clCreateUserEvent(context, NULL);
    return real.clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                             const size_t *global, const size_t *local, cl_uint count, const cl_event *wait_list,
                             cl_event *event) {
    if (is_twin(kernel)) {
        if (fault_is("work-group-size")) return CL_INVALID_WORK_GROUP_SIZE;
        if (fault_is("out-of-resources") || are_arguments_too_large()) return CL_OUT_OF_RESOURCES;
        if (fault_is("twin-dies")) crash();
        static int launches;
        if (fault_is("first-twin-fails") && !count && !launches++) return event ? fail_event(queue, event) : CL_SUCCESS;
        // As PoCL does.
        if (fault_is("local-memory")) crash();
    }
    if (strikes_kernel("launch-crashes", kernel) && !is_twin(kernel)) crash();
    while (strikes_kernel("launch-hangs", kernel) && !is_twin(kernel)) pause();
    size_t rest = local ? *global - *local : 0;
    if (strikes_kernel("last-group-lost", kernel)) global = &rest;
    if (strikes_kernel("groups-reversed", kernel) && !is_twin(kernel)) {
        for (; rest > 0; rest -= *local) real.clEnqueueNDRangeKernel(queue, kernel, 1, &rest, local, local, 0, NULL, NULL);
        global = local;
    }
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, wait_list, event);
}

static void make_writable(void *start, size_t size) {
    size_t into_page = (uintptr_t)start % sysconf(_SC_PAGESIZE);
    if (mprotect((char *)start - into_page, into_page + size, PROT_READ | PROT_WRITE)) crash();
}

static void load_and_patch(void) {
    fault = getenv("DRIVER_FAULT");
    if (fault_is("open-crashes")) crash();
    sscanf(fault, "parameter-size=%zu", &parameter_limit);
    sscanf(fault, "memory=%zu", &memory_limit);
    void *driver = dlopen(getenv("REAL_DRIVER"), RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "%s\n", dlerror());
        crash();
    }
    real_look_up = dlsym(driver, "clGetExtensionFunctionAddress");
    cl_int (*get_platforms)(cl_uint, cl_platform_id *, cl_uint *) = real_look_up("clIcdGetPlatformIDsKHR");
    cl_platform_id platform;
    if (get_platforms(1, &platform, NULL) != CL_SUCCESS) crash();

    // A handle starts with its table, and PoCL has one table for all handles.
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    real = *table;
    make_writable(table, sizeof *table);
    table->clBuildProgram = build_program;
    table->clGetProgramInfo = get_program_info;
    table->clGetDeviceInfo = get_device_info;
    table->clGetKernelWorkGroupInfo = get_work_group_info;
    if (memory_limit) table->clCreateBuffer = create_buffer;
    table->clSetKernelArg = set_argument;
    table->clEnqueueNDRangeKernel = enqueue_kernel;
}

void *clGetExtensionFunctionAddress(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_and_patch);
    return real_look_up(name);
}
