/* Some drivers generate machine code only when a kernel or the binary is asked for. */
static void finish_build(cl_program program) {
    cl_uint count = 0;
    size_t size = 0;
    CHECK(clCreateKernelsInProgram(program, 0, NULL, &count));
    cl_kernel *kernels = calloc(count + 1, sizeof *kernels);
    if (kernels && count) CHECK(clCreateKernelsInProgram(program, count, kernels, NULL));
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size + 1);
    if (binary) CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    puts("The program was built.");
}
