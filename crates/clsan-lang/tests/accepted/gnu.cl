// options: --target=x86_64
typedef int __attribute__((aligned(16))) Aligned;
typedef float Four __attribute__((ext_vector_type(4)));
struct __attribute__((packed)) Header { char kind; __extension__ union { int i; float f; }; int data[0]; };
struct Empty {};
enum __attribute__((packed)) Small { TINY __attribute__((unused)) = 1 };
constant int ranges[] = {[0 ... 3] = 1}, none[2] = {};
int old_style(a, p, c) global int *p; char c; { return a + *p + c; }
static __inline__ __attribute__((always_inline, unused)) int renamed(int *__restrict p) __asm__("other");
__attribute__((overloadable)) int pick(int), pick(float4);
float __attribute__((overloadable)) pick(float);

int gnu(int i, Four v) {
    __label__ done;
    __typeof__(i) a = ({ int t = i; t * t; }), b __attribute__((unused, aligned(8))) = i ?: 1;
    __typeof(int *) p = &a;
    __extension__ long long wide = 1LL << 70;
    struct Header header = {kind: 1, .i = 2};
    switch (i) { case 1 ... 5: __attribute__((fallthrough)); default: break; }
    __asm("nop");
    __asm__ __volatile__("" : [out] "=r"(a), "+m"(*p) : "r"(i + 1), "i"(3) : "memory", "cc");
    __asm volatile("" ::: "memory");
    a = __alignof__(Aligned) + _Alignof(int) + __builtin_offsetof(struct Header, data[1]) + 0b101;
    a = __builtin_expect(i, 0) + __builtin_types_compatible_p(int, Aligned) + __builtin_constant_p(i);
    a = _Generic(v.x, float: pick(v.x), default: 0) + pick('c') + pick(v) + __func__[0];
    a = __builtin_clz(i) + __builtin_popcountl(i) + __builtin_bswap32(i) + __builtin_fabsf(v.x);
done: __attribute__((unused));
    return a;
}
