// options: -cl-std=CL1.2
// options: -cl-std=CL2.0
// options: --target=spir
int early(global int *), late(global int *p, int), not_defined(int);
int no_prototype();
int old_style(p, n) global int *p; short n; { return p[n]; } // checked
int unused_old_style(p) global int *p; { return *p; }
inline int inlined(const global int *p) { return *p; } // checked
static inline int hidden(local int p[static 2]) { return p[1]; } // checked
inline static __attribute__((always_inline)) void nothing(void) {}
__attribute__((const)) int pure_function(constant int *p) __attribute__((pure, noinline));
int pure_function(constant int *p) { return *p; } // checked
int (parenthesized)(global int *p) { return *p; } // checked
global int *offset(global int *p, int n) { if (n < 0) return 0; if (!n) return NULL; return p + n; }
global int (*rows(global int *p))[4] { return (global int (*)[4])p; }
int array_parameter(int a[2][3], int i) { return a[i][i]; } // checked
void through(global int **pp) { (*pp)++; **pp = 1; } // checked
int unnamed_parameter(global int *, int n) { return n; }
int exposes(global int *p) { through(&p); return *p; } // checked
__attribute__((overloadable)) int get(global int *p) { return *p; } // checked
__attribute__((overloadable)) int get(local int *p) { return *p; } // checked
__attribute__((overloadable)) int get(constant int *p) { return *p; } // checked
__attribute__((overloadable)) float get(float x) { return x; }
__attribute__((overloadable)) int get(int x) { return x; }
static int only_measured(global int *p) { return *p; }
typedef int Signature(global int *);
Signature by_typedef;
int by_typedef(global int *p) { return *p; } // checked

kernel void calls(global int *g, local int *l, constant int *c, int i) {
    int grid[2][3] = {{0}};
    int block_scope_prototype(global int *p);
    nothing();
    g[0] = early(g) + late(g, i) + not_defined(i) + no_prototype() + old_style(g, i) + inlined(g);
    g[1] = hidden(l) + pure_function(c) + parenthesized(g) + array_parameter(grid, i);
    *offset(offset(g, 1), i) = rows(g)[i][i] + early(0) + early(NULL) + early((void *)0); // checked
    offset(g, i);
    g[2] = get(g) + get(l) + get(c) + get(1.f) + get(i) + unnamed_parameter(g, i);
    g[3] = sizeof(early(g)) + sizeof(*offset(g, early(g))) + sizeof only_measured(g) + exposes(g);
    __typeof__(offset(g, 1)) same = g;
    g[4] = block_scope_prototype(same) + by_typedef(g);
}

int early(global int *p) { return p ? *p : 0; } // checked
int late(global int *p, int n) { return p[n]; } // checked
int no_prototype() { return 1; }
int block_scope_prototype(global int *p) { return *p; } // checked
kernel void no_parameters() {}
kernel void void_parameters(void) { return nothing(); }
