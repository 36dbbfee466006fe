// options: -cl-std=CL1.1
// options: -cl-std=CL2.0
// The program's names and pragmas are in force where the helpers stand.
typedef int p, value, bounds, state, size, copy, offset, index, found;
constant int at = 1, check = 2, whole[2] = {3, 4};
typedef const struct { int a[2]; } Frozen;
typedef struct { int x; } *OnlyByPointer;
typedef volatile union { int i; float f; } Shifting;
typedef struct Same { int a; } Same;
#pragma pack(push, 1)
typedef struct { char c; long l[2]; } Tight;

int takes_inline(struct Inline { int a[2]; } *given, int i) { return given->a[i]; } // checked
int hides_type(int Same, global struct Same *other) { return other[Same].a; } // checked

kernel void names(global Frozen *frozen, global Shifting *shifting, global Tight *tight, global int *out, int i) {
#pragma unroll
    for (int k = 0; k < 2; k++) out[k] = frozen[i].a[k] + whole[i] + takes_inline(0, i); // checked
    Frozen thawed = frozen[i]; // checked
    shifting[i] = shifting[0]; // checked
    shifting[i].f += tight[i].l[i]; // checked
    OnlyByPointer only = (OnlyByPointer)&i;
    struct Local { char c; int i[2]; } own[2] = {{0}};
    _Static_assert(sizeof own == 18, "packed");
    global int *const fixed = out, *volatile changing = out;
    constant char *constant words[] = {"a", "bc"};
    fixed[i] = only[i].x + own[i].i[i] + *changing++ + words[i][i] + hides_type(i, (global Same *)out); // checked
    vstore2(vload2(i, out), i, out); // checked
}
#pragma pack(pop)

kernel void constant_expressions(global int *out, int i) {
    const int folded = whole[1] - 2, length = sizeof(takes_inline(0, 0));
    int sized[length];
    switch (i) { case sizeof(hides_type(0, 0)): sized[i] = folded; } // checked
}
