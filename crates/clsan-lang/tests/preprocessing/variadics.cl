// options: -cl-std=CL1.2
// options: -cl-std=CL3.0
#define all(...) [__VA_ARGS__] #__VA_ARGS__
#define rest(a, ...) a: __VA_ARGS__
#define named(a, more...) a(more)
#define comma(format, ...) call(format, ## __VA_ARGS__)
#define optional(a, ...) a __VA_OPT__(, __VA_ARGS__ ## _end)
#define pick(_1, _2, _3, n, ...) n
#define count(...) pick(__VA_ARGS__, 3, 2, 1)
#define nothing
all() all(1) all(1, (2, 3),4) all(,) rest(1) rest(1,) rest(1, 2, 3) named(f, 1, 2) named(f)
comma(1) comma(1, 2, 3) comma(1, nothing)
optional(1) optional(1, nothing) optional(1, 2, three)
count(a) count(a, b) count(a, (b, c), d)
