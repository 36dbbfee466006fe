// Times the kernels of patterns.cl. It is built and used like host.cpp.
// usage: patterns SCALE [RUNS [KERNEL]]
#include <cstring>

#ifdef __CUDACC__
#include "on_cuda.h"
#include "patterns.cl"
#else
#include "on_opencl.h"
#endif

using Words = std::vector<uint32_t>;

int main(int argc, char **argv) {
    if (argc < 2) return fputs("usage: patterns SCALE [RUNS [KERNEL]]\n", stderr), 2;
    // An odd number of timed runs and the first make an even number.
    int side = std::max(128, 512 * atoi(argv[1])), runs = (argc > 2 ? atoi(argv[2]) : 15) | 1;
    uint32_t count = side * side, next = 0;
    Device device;
    device.build("patterns.cl");
    Words words = generate(count, random_word);
    Buffer in = device.upload(words), floats = device.upload(generate(count, random_fraction));
    Buffer order = device.upload(generate(count, [&] { return next++ ^ 0x55; }));
    Range square = {{size_t(side), size_t(side)}, {16, 16}};
    uint32_t odd = std::count_if(words.begin(), words.end(), [](uint32_t word) { return word & 1; });

    // `launch` writes the first `results` words of a buffer that is new, or else starts as a copy of the input.
    enum Start { NEW, INPUT };
    auto row = [&](const char *name, Start start, size_t results, auto launch) {
        if (argc > 3 && strcmp(argv[3], name)) return;
        Buffer out = start == NEW ? device.allocate(count * sizeof(uint32_t)) : device.upload(words);
        double ms = launch(out);
        Words result = device.download<uint32_t>(out, results);
        if (!strcmp(name, "take_slots")) std::sort(result.begin(), result.end());  // Slots are taken in any order.
        print_row(name, ms, checksum(result));
    };
#define ROW(name, start, results, ...) \
    row(#name, start, results, [&](Buffer out) { return device.time(runs, KERNEL(device, name), __VA_ARGS__); })
    ROW(pitched, NEW, side - 5, square, in, out, side - 5, side);
    ROW(partners, INPUT, count, line(count), out, 32u);
    ROW(butterflies, NEW, count, line(count / 2, 128), in, out);
    ROW(interleaved, NEW, count / 256, line(count), in, out);
    ROW(red_black, INPUT, count, square, out, side);
    ROW(in_place, INPUT, count, square, out, side);
    ROW(chunks, NEW, count - 3, line(count / 16), in, out, 16u, count - 3);
    ROW(rotation, NEW, count, line(count), in, out, 12345u, count);
    ROW(padded_tile, NEW, (side - 5) * (side - 5), square, in, out, side - 5);
    ROW(float_table, NEW, count, line(count), floats, in, out);
    ROW(take_slots, NEW, odd, line(count), in, out, device.upload(Words(1)), odd);
    ROW(scatter, NEW, count, line(count), order, in, out);
    ROW(own_stack, NEW, count / 16, line(count / 16), in, out);
    ROW(wavefront, NEW, count / 256, line(count / 8, 32), in, out);
}
