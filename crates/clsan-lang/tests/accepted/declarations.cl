// options: -cl-std=CL1.2
// options: -cl-std=CL3.0
typedef int Count, Counts[3], *CountPointer;
typedef int Count;
typedef struct Later Later;
struct Later { Later *next; Count Count; const char tag; };
int unsigned typedef Backwards;
long unsigned int constant big = 1, pair[2] = {1};
constant signed char small = -1;
enum Flag { NONE, ONE = 1 << 0, TWO = ONE * 2, MINUS = -1, };
constant int sized[TWO + sizeof(Later) / 8][(int)2.5f + 'a' % 2] = {{0}};
constant int designated[] = {[4] = 1, 2, [1] = 3};
constant struct { int a[2]; struct { float x, y; } p; } elided[] = {1, 2, 3.f, 4.f, 5, [2].p.y = 1, {.p = {1}}};
constant char text[] = "a\x41\101\n" "b", rows[][3] = {"ab", {"c"}};
constant union { int i; float f; } either = {.f = 1};
constant float4 vectors[] = {(float4)(1), {1, 2, 3, 4}, (float4)((float2)(1), 2, 3)};
_Static_assert(sizeof designated == 24 && sizeof text == 6 && sizeof rows == 6, "lengths");
_Static_assert(sizeof elided / sizeof *elided == 4 && sizeof vectors == 48, "elided braces");
extern constant int declared_twice[];
constant int declared_twice[2] = {0};
extern constant int declared_twice[];
_Static_assert(sizeof declared_twice == 8, "composite type");
int (*returns_row(int (*rows)[3], int (unused), int[], int (*)[2]))[3];
static inline void prototype(const int a[const static 2]), other(void);
;
void hides(int Count, float Later) {
    Count * Later;
    { typedef float Count; Count (x) = 1; Count *y = &x; }
    for (Counts c = {0}; c[0];) { int Counts = c[1]; }
    struct Later Backwards;
    enum { NONE = NONE + 1 };
    const int length = 2;
    int folded[length];
    unsigned uint8 = 1;
Count:
    goto Count;
}
