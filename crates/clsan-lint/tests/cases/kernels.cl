typedef size_t Count;
typedef struct { int n; bool flag; } Flags;
typedef struct { Flags flags[2]; } Nested;
typedef struct { Count count; } Sized;
typedef struct { global int *p; } Linked;
typedef struct { ulong count; float4 v; } Plain;

kernel void fine(global Flags *f, Plain p, constant size_t *s, local bool *b, ulong n, image2d_t i, sampler_t m) {}
kernel void a(bool flag) {} // expect: type-error "`bool`"
kernel void b(const size_t n) {} // expect: type-error "`size_t`" "`ulong`"
kernel void c(Count n) {} // expect: type-error "`Count`"
kernel void d(ptrdiff_t n) {} // expect: type-error
kernel void e(event_t event) {} // expect: type-error
kernel void f(Nested n) {} // expect: type-error "the `bool` member `flag`"
kernel void g(Sized s) {} // expect: type-error "the `Count` member `count`"
kernel void h(Linked l) {} // expect: type-error "the pointer member `p`"
kernel void i(float *p) {} // expect: address-space-mismatch "`__global float`"
kernel void j(int table[4]) {} // expect: address-space-mismatch
kernel void k(global int *global *p) {} // expect: type-error "pointer to a pointer"
kernel void l(read_only global int *p) {} // expect: type-error "write `const`"
kernel void m(read_write image2d_t picture) {} // expect: type-error "2.0"
kernel int n(void) { return 0; } // expect: type-error "`void`"
static kernel void o(void) {} // expect: type-error

local int shared; // expect: address-space-mismatch "in the kernel"
int counter; // expect: address-space-mismatch "`__constant`"

void helper(local int *given) {
    local int *alias = given;
    local int scratch[4]; // expect: address-space-mismatch "only in a kernel"
    constant int table[] = {1}; // expect: address-space-mismatch
}

kernel void scopes(int n) {
    local int top[4];
    constant int table[] = {1};
    local int zero = 0; // expect: type-error "initializer"
    if (n) {
        local int inner[4]; // expect: address-space-mismatch "move `inner` to the top"
    }
    for (local int i;;) {} // expect: address-space-mismatch
}
