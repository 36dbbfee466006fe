// options: -cl-std=CL1.2
// options: -cl-std=CL2.0
void f(void) { missing = 1; }
void f(void) { missing(); }
void f(void) { Missing a; }
void f(void) { goto missing; }
void f(void) { int a; int a; }
void f(void) { } void f(void) { }
void f(int); void f(int a, int b) { }
void g(int); void f(void) { g(1, 2); }
void f(void) { sin(1.f, 2.f); }
void f(int n) { int a[n]; }
void f(void) { int a[-1]; }
void f(void) { struct Missing s; }
struct S { struct S inner; };
struct S { int a; }; struct S { int a; };
struct S { int a; } constant s = {.b = 1};
_Static_assert(sizeof(int) == 2, "size");
void f(const int a) { a = 1; }
void f(constant int *p) { *p = 1; }
void f(int a) { a + 1 = 2; }
void f(void) { int a[2], b[2]; a = b; }
void f(int a) { *a; }
void f(int a) { a[1]; }
void f(int *p) { p[1.f]; }
void f(int *p) { p + p; }
void f(int *p) { float x = p; }
void f(float a) { a % 2; }
void f(float a) { ~a; }
void f(void) { &1; }
struct S { int a; }; void f(struct S s) { s.b; }
struct S { int a; }; void f(struct S s) { s->a; }
struct S { int a; }; void f(struct S s) { if (s) ; }
struct S { int a; }; void f(struct S s) { int a = s; }
void f(float4 a, int4 b) { a + b; }
void f(float4 a, float2 b) { a = b; }
void f(float4 a) { (int4)a; }
void f(int4 a) { a * 1.5f; }
void f(float2 a) { a.z; }
void f(float4 a) { a.xs1; }
void f(float4 a) { a.xx = 1; }
void f(float4 a) { &a.x; }
void f(void) { (float4)(1, 2, 3); }
void f(global int *g) { local int *l = g; }
void f(global int *g) { (local int *)g; }
void f(constant int *c) { int *p = c; }
void f(global int *g, constant int *c) { 1 ? g : c; }
void f(void) { char *text = "text"; }
