// Launches a kernel from `clsan instrument --harden`, with no part of clsan loaded.
//
//   hardened_host SOURCE MANIFEST KERNEL WORK_ITEMS NUMBER...
//
// There is one number for each parameter: how many ints a buffer or a local argument holds, or the
// value of an int. It prints the buffers afterwards, and the checks that failed.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLEAN, FAULTY, FAILED };
enum { MAX_PARAMETERS = 128, STACK_BYTES = 6 << 20 };

static void require(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "hardened_host: %s\n", what);
    exit(FAILED);
}

static const char *read_file(const char *path) {
    char *text = NULL;
    size_t room = 0;
    FILE *file = fopen(path, "r");
    require(file && getdelim(&text, &room, '\0', file) > 0, "cannot read a file");
    fclose(file);
    return text;
}

// Just enough JSON for a manifest. A value is a pointer to its first character.

static const char *next_value(const char *at) {
    return at + strspn(at, " \t\r\n,:");
}

static const char *after(const char *at) {
    int depth = 0;
    do {
        require(*at, "the manifest ends early");
        if (*at == '"')
            for (at++; *at && *at != '"'; at++) at += *at == '\\' && at[1];
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at += *at != '\0';
    } while (depth > 0 || !strchr(" \t\r\n,:]}", *at));
    return next_value(at);
}

#define EACH(item, list) for (const char *item = next_value((list) + 1); *item != ']' && *item != '}'; item = after(item))

static int is(const char *value, const char *text) {
    return *value == '"' && strncmp(value + 1, text, strlen(text)) == 0 && value[1 + strlen(text)] == '"';
}

static const char *member(const char *object, const char *name) {
    EACH(key, object) {
        if (is(key, name)) return after(key);
        key = after(key);
    }
    require(0, "the manifest lacks a field");
    return NULL;
}

static size_t number(const char *object, const char *name) {
    return strtoull(member(object, name), NULL, 10);
}

static char *text(const char *object, const char *name) {
    const char *start = member(object, name) + 1;
    return strndup(start, strcspn(start, "\""));
}

static cl_context context;
static cl_command_queue queue;

// Every buffer gets contents, since a fresh one may hold what another program left.
static cl_mem set_buffer(cl_kernel kernel, cl_uint index, const void *contents, size_t size) {
    void *zeros = contents ? NULL : calloc(1, size);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, contents ? (void *)contents : zeros, NULL);
    require(buffer && !clSetKernelArg(kernel, index, sizeof buffer, &buffer), "cannot make a buffer");
    free(zeros);
    return buffer;
}

static cl_int read_int(cl_mem buffer, size_t index) {
    cl_int value;
    require(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &value, 0, NULL, NULL), "cannot read a buffer");
    return value;
}

// Returns the log. `sizes` has the bytes of each buffer and local argument.
static cl_mem set_extra_arguments(cl_kernel kernel, const char *description, const size_t *sizes) {
    cl_mem log = NULL;
    EACH(extra, member(description, "extra_arguments")) {
        const char *kind = member(extra, "kind");
        cl_uint index = number(extra, "index");
        if (is(kind, "log")) {
            log = set_buffer(kernel, index, NULL, number(extra, "bytes"));
        } else if (is(kind, "launch")) {
            cl_ulong words[1 + 2 * MAX_PARAMETERS], *next = words;
            // All the buffers here may be read and written, so every other word is zero.
            EACH(word, member(extra, "words")) *next++ = is(member(word, "holds"), "size") ? sizes[number(word, "parameter")] : 0;
            set_buffer(kernel, index, words, (next - words) * sizeof *words);
        } else {
            require(is(kind, "null") && !clSetKernelArg(kernel, index, sizeof(cl_mem), NULL), "an extra argument is unknown");
        }
    }
    return log;
}

int main(int count, char **arguments) {
    require(count >= 5 && count - 5 <= MAX_PARAMETERS, "usage: SOURCE MANIFEST KERNEL WORK_ITEMS NUMBER...");
    const char *source = read_file(arguments[1]), *manifest = read_file(arguments[2]), *description = NULL;
    require(number(manifest, "version") == 1, "the manifest's version is not 1");
    EACH(each, member(manifest, "kernels")) if (is(member(each, "name"), arguments[3])) description = each;
    require(description != NULL, "the manifest has no such kernel");

    cl_platform_id platform;
    cl_device_id device;
    require(!clGetPlatformIDs(1, &platform, NULL) && !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "no device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(!clBuildProgram(program, 1, &device, text(manifest, "build_options"), NULL, NULL), "cannot build");
    cl_kernel kernel = clCreateKernel(program, arguments[3], NULL);

    cl_mem buffers[MAX_PARAMETERS] = {0};
    size_t sizes[MAX_PARAMETERS], index = 0;
    EACH(parameter, member(description, "parameters")) {
        require(5 + index < (size_t)count, "a parameter has no number");
        const char *kind = member(parameter, "kind");
        cl_int value = atoi(arguments[5 + index]);
        sizes[index] = value * sizeof value;
        if (is(kind, "buffer")) buffers[index] = set_buffer(kernel, index, NULL, sizes[index]);
        else if (is(kind, "local")) require(!clSetKernelArg(kernel, index, sizes[index], NULL), "cannot set a local argument");
        else require(is(kind, "value") && !clSetKernelArg(kernel, index, sizeof value, &value), "a parameter is not an int");
        index++;
    }
    cl_mem log = set_extra_arguments(kernel, description, sizes);

    // One group. On a CPU its private memory is on a stack, and PoCL aborts if its local memory is too much.
    size_t items = strtoul(arguments[4], NULL, 10);
    cl_ulong used = 0, limit = 0;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, NULL);
    clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof limit, &limit, NULL);
    require(used <= limit && items * number(description, "private_bytes") <= STACK_BYTES, "the kernel needs too much memory");
    require(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL), "cannot launch");

    index = 0;
    EACH(parameter, member(description, "parameters")) {
        if (buffers[index]) {
            printf("%s =", text(parameter, "name"));
            for (size_t k = 0; k < sizes[index] / 4; k++) printf(" %d", read_int(buffers[index], k));
            printf("\n");
        }
        index++;
    }
    if (read_int(log, 0) == 0) return CLEAN;
    EACH(check, member(manifest, "checks")) {
        cl_uint failures = read_int(log, number(check, "counter"));
        if (failures) printf("%s on line %zu, in %u work-items\n", text(check, "kind"), number(check, "line"), failures);
    }
    return FAULTY;
}
