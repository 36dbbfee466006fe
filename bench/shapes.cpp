// Times the kernels of shapes.cl. It is built and used like host.cpp.
// usage: shapes SCALE [RUNS [KERNEL]]
#include <cstring>
#include <utility>

#ifdef __CUDACC__
#include "on_cuda.h"
#include "shapes.cl"
#else
#include "on_opencl.h"
#include "scene.h"
#endif

using Words = std::vector<uint32_t>;
using Floats = std::vector<float>;

struct Result { double ms, checksum; };

struct Bench {
    Device device;
    int runs;
    size_t side, count;
    // Each has `count` elements.
    Buffer words, floats, out;

    Bench(size_t scale, int runs) : runs(runs), side(scale ? 1024 * scale : 256), count(side * side) {
        device.build("shapes.cl");
        words = device.upload(generate(count, random_word));
        floats = device.upload(generate(count, random_fraction));
        out = device.upload(Words(count));
    }

    template <class T> Result result(double ms, size_t outputs) {
        return {ms, checksum(device.download<T>(out, outputs))};
    }

    Result time_sort() {
        size_t n = count / 4;
        return result<uint32_t>(device.time(runs, KERNEL(device, sort), line(n / 2), words, out), n);
    }

    Result time_scan() {
        int n = count / 2 - 3;
        Buffer totals = device.upload(Words(count / 1024));
        return result<uint32_t>(device.time(runs, KERNEL(device, scan), line(count / 4), words, out, totals, n), n);
    }

    Result time_sha1() {
        size_t n = count / 16;
        Buffer lengths = device.upload(generate(n, [] { return 4 + random_word() % 10; }));
        return result<uint32_t>(device.time(runs, KERNEL(device, sha1), line(n), words, lengths, out), n * 5);
    }

    Result time_search() {
        int n = count / 16;
        uint32_t gap = UINT32_MAX / n, index = 0;
        Buffer keys = device.upload(generate(n, [&] { return index++ * gap + random_word() % gap; }));
        size_t queries = count / 8;
        return result<uint32_t>(device.time(runs, KERNEL(device, search), line(queries), keys, n, words, out), queries);
    }

    Result time_probe() {
        uint32_t size = 1;
        while (size < count / 16) size *= 2;
        Words table(size, UINT32_MAX);
        for (uint32_t i = 0; i < size / 2; i++) {
            uint32_t key = random_word() % size, slot = (key * 2654435761u >> 7) % size;
            while (table[slot] != key && table[slot] != UINT32_MAX) slot = (slot + 1) % size;
            table[slot] = key;
        }
        size_t n = count / 4;
        Buffer keys = device.upload(table);
        Buffer queries = device.upload(generate(n, [&] { return random_word() & (size - 1); }));
        return result<uint32_t>(device.time(runs, KERNEL(device, probe), line(n), keys, words, size, queries, out), n);
    }

    Result time_bfs() {
        uint32_t vertices = count / 8 - 5, edge_count = 0;
        const int level = 2;
        auto starts = generate(vertices + 1, [&] { return std::exchange(edge_count, edge_count + random_word() % 16); });
        Buffer first_edge = device.upload(starts);
        Buffer edges = device.upload(generate(starts.back(), [&] { return random_word() % vertices; }));
        Buffer depth = device.upload(generate(vertices, [&] { return std::max(int(random_word() % 32) - 29, -1); }));
        Range range = line(count / 8);
        double ms = device.time(runs, KERNEL(device, bfs), range, first_edge, edges, depth, out, vertices, level);
        return result<uint32_t>(ms, vertices);
    }

    Result time_raycast() {
        size_t width = side / 4, height = side / 2;
        View view = {int(width), int(height), 48, 1.f / width};
        auto any = random_fraction;
        Buffer materials = device.upload(generate(8, [&] { return Material{{any(), any(), any()}}; }));
        Buffer spheres = device.upload(generate(view.spheres, [&] {
            return Sphere{{any(), 2 * any(), 1 + any()}, .05f + any() / 8, int(random_word() % 8)};
        }));
        Range range = {{width, height}, {32, 8}};
        double ms = device.time(runs, KERNEL(device, raycast), range, spheres, materials, view, out);
        return result<float>(ms, width * height * 3);
    }

    Result time_fir() {
        int taps = 31, n = count / 2;
        Buffer weights = device.upload(generate(taps, random_fraction));
        return result<float>(device.time(runs, KERNEL(device, fir), line(n / 4), floats, weights, taps, out, n), n);
    }

    Result time_fft() {
        Floats turns;
        for (int k = 0; k < 256; k++) {
            turns.push_back(cos(-M_PI * k / 256));
            turns.push_back(sin(-M_PI * k / 256));
        }
        Buffer twiddles = device.upload(turns);
        size_t points = count / 4;
        double ms = device.time(runs, KERNEL(device, fft), line(points / 2), floats, twiddles, out);
        return result<float>(ms, points * 2);
    }
};

int main(int argc, char **argv) {
    if (argc < 2) return fputs("usage: shapes SCALE [RUNS [KERNEL]]\n", stderr), 2;
    Bench bench(atoi(argv[1]), argc > 2 ? atoi(argv[2]) : 15);
    struct { const char *name; Result (Bench::*time)(); } jobs[] = {
        {"sort", &Bench::time_sort},       {"scan", &Bench::time_scan},   {"sha1", &Bench::time_sha1},
        {"search", &Bench::time_search},   {"probe", &Bench::time_probe}, {"bfs", &Bench::time_bfs},
        {"raycast", &Bench::time_raycast}, {"fir", &Bench::time_fir},     {"fft", &Bench::time_fft},
    };
    for (auto job : jobs) {
        if (argc > 3 && strcmp(argv[3], job.name)) continue;
        Result result = (bench.*job.time)();
        print_row(job.name, result.ms, result.checksum);
    }
}
