// Times the kernels of shadows.cl, whose buffers each hold (1024 * SCALE)^2 / 4 words.
// usage: shadows SCALE [RUNS]
#include "on_opencl.h"

int main(int argc, char **argv) {
    if (argc < 2) return fputs("usage: shadows SCALE [RUNS]\n", stderr), 2;
    size_t side = std::max(256, 1024 * atoi(argv[1])), count = side * side / 4;
    int runs = argc > 2 ? atoi(argv[2]) : 15;
    Device device;
    device.build("shadows.cl");
    uint32_t next = 0;
    Buffer order = device.upload(generate(count, [&] { return next++ ^ 0x55; }));
    Buffer in = device.upload(generate(count, random_word));
    for (size_t stride : {1, 4}) {
        const char *name = stride == 1 ? "scatter" : "sparse";
        Buffer out = clCreateBuffer(device.context, 0, count * sizeof(uint32_t), nullptr, &device.error);
        CHECK(device.error);
        double ms = device.time(runs, device.kernel(name), line(count / stride), order, in, out);
        auto all = device.download<uint32_t>(out, count);
        size_t at = 0;
        print_row(name, ms, checksum(generate(count / stride, [&] { return all[at++ * stride]; })));
    }
}
