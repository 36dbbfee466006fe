// Times CLBlast's SGEMM on square matrices, call to finish.
//   g++ -O2 sgemm.cpp -lOpenCL -ldl
// usage: sgemm LIBRARY N [RUNS]
// LIBRARY is a libclblast.so. It is loaded at run time, so it needs no headers and no installing.
#include <dlfcn.h>

#include "on_opencl.h"

enum { ROW_MAJOR = 101, NOT_TRANSPOSED = 111 };

// Each matrix is a buffer, an offset and a leading dimension.
using Sgemm = int(int layout, int transpose_a, int transpose_b, size_t m, size_t n, size_t k, float alpha,
                  cl_mem, size_t, size_t, cl_mem, size_t, size_t, float beta, cl_mem, size_t, size_t,
                  cl_command_queue *, cl_event *);

int main(int argc, char **argv) {
    if (argc < 3) return fputs("usage: sgemm LIBRARY N [RUNS]\n", stderr), 2;
    void *library = dlopen(argv[1], RTLD_NOW);
    auto sgemm = library ? (Sgemm *)dlsym(library, "CLBlastSgemm") : nullptr;
    if (!sgemm) return fprintf(stderr, "%s\n", dlerror()), 3;
    size_t n = atoi(argv[2]);

    Device device;
    Buffer a = device.upload(generate(n * n, random_fraction));
    Buffer b = device.upload(generate(n * n, random_fraction));
    Buffer c = device.upload(std::vector<float>(n * n));
    double ms = median_ms(argc > 3 ? atoi(argv[3]) : 15, [&] {
        CHECK(sgemm(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n, 1, a, 0, n, b, 0, n, 0, c, 0, n,
                    &device.queue, nullptr));
        device.finish();
    });
    print_row("sgemm", ms, checksum(device.download<float>(c, n * n)));
}
