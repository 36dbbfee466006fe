// An application with a cache of its own, in one file of the working folder.
#include "host.h"

static char cache[1024] = "fill.bin";

// The source means nothing without its options and its header, which does not last.
static cl_program build_and_save(void) {
    const char *header = "#define VALUE ONE\n";
    write_file("value.h", header, strlen(header));
    cl_program program = build("#include \"value.h\"\n"
                               "kernel void fill(global int *out) { out[get_global_id(0)] = VALUE; }\n",
                               "-I . -DONE=1");
    REQUIRE(unlink("value.h") == 0);
    // A twin exists by the time that the binary is asked for.
    fill_and_print(kernel_of(program, "fill"), LENGTH);

    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    write_file(cache, binary, size);
    return program;
}

static void save(void) {
    build_and_save();
}

static void load(void) {
    size_t size;
    const unsigned char *binary = (unsigned char *)read_file(cache, &size);
    cl_int status, binary_status;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, &binary_status, &status);
    if (status == CL_INVALID_BINARY && binary_status == CL_INVALID_BINARY) {
        puts("rebuilding");
        program = build_and_save();
    } else {
        CHECK(status);
        built(program, NULL);
    }
    overrun(kernel_of(program, "fill"));
}

// As real applications do, it keeps one binary for each version of the driver.
static void load_or_save(void) {
    CHECK(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof cache, cache, NULL));
    if (access(cache, F_OK) == 0) load();
    else save();
}

MAIN(SCENARIO(save), SCENARIO(load), SCENARIO(load_or_save))
