// What every host needs. Each prints its device, then lines of a name, a figure and a checksum.
#pragma once
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#define CHECK(call) \
    if (int status = (call)) fprintf(stderr, "%s:%d: error %d\n", __FILE__, __LINE__, status), exit(3)

struct Range { size_t global[2], local[2]; };

inline Range line(size_t global, size_t local = 256) { return {{global, 1}, {local, 1}}; }

// The same on every run, and quick enough for hundreds of megabytes.
inline uint32_t random_word() {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 32;
}

inline float random_fraction() { return (random_word() >> 8) / 16777216.f; }

template <class Make> auto generate(size_t count, Make make) {
    std::vector<decltype(make())> values(count);
    for (auto &value : values) value = make();
    return values;
}

// Both depend on the order. That of floats moves only a little when they are rounded differently.
inline double checksum(const std::vector<uint32_t> &words) {
    uint32_t hash = 0;
    for (uint32_t word : words) hash = hash * 31 + word;
    return hash;
}

inline double checksum(const std::vector<float> &values) {
    double sum = 0;
    for (size_t i = 0; i < values.size(); i++) sum += std::fabs(values[i]) * (1 + i % 8);
    return sum;
}

template <class Work> double elapsed_ms(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// `prepare` is not timed.
template <class Work, class Prepare = void (*)()> double median_ms(int runs, Work work, Prepare prepare = [] {}) {
    work();  // The first launch compiles.
    auto times = generate(runs, [&] { return prepare(), elapsed_ms(work); });
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

inline double resident_megabytes() {
    size_t total, resident;
    CHECK(!(std::ifstream("/proc/self/statm") >> total >> resident));
    return resident * sysconf(_SC_PAGESIZE) / 1e6;
}

inline void print_row(const char *name, double figure, double checksum) {
    printf("%s %.4f %.9e\n", name, figure, checksum);
    fflush(stdout);
}
