// Runs the kernel `fill` of the binary that its argument names, and prints what that wrote.
#include "host.h"

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    open_device();
    size_t size;
    const unsigned char *binary = (unsigned char *)read_file(arguments[1], &size);
    cl_program program = CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
    fill_and_print(kernel_of(built(program, ""), "fill"), LENGTH);
}
