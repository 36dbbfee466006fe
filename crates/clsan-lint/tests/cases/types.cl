typedef struct { float mass; const int id; } Body;
typedef int Index;
typedef long Index; // expect: type-error "something else"
typedef long uint; // expect: type-error "already a type"

float scale(float x);
float scale(int x) { return x; } // expect: type-error "takes `int` here"
int twice(int x, int x); int again(int y, int y) { return y; } // expect: type-error
int nothing(void) { return; } // expect: type-error "must return `int`"
void something(void) { return 1; } // expect: type-error
int sum(int count, ...); // expect: type-error
void apply(int (*function)(int)); // expect: type-error "pointers to functions"
constant float ROOT = sqrt(2.0f); // expect: type-error "not a constant"
constant int UNSET; // expect: type-error "needs an initializer"

kernel void k(global float *out, global Body *bodies, global const int *in, int n, float4 v, int4 m, uchar4 bytes) {
    flaot x = 1; // expect: type-error "did you mean `float`?"
    uint32_t y = 1; // expect: type-error "use `uint`"
    *out = sqrtf(2.0f); // expect: type-error "write `sqrt`"
    *out = get_globl_id(0); // expect: type-error "did you mean `get_global_id`?"
    *out = BLOCK_SIZE; // expect: type-error "-D BLOCK_SIZE="
    *out = bodies.mass; // expect: type-error "`->`"
    *out = bodies->weight; // expect: type-error "`mass`, `id`"
    *out = v.s4; // expect: type-error "4 lanes"
    *out = v; // expect: type-error "one lane"
    *out = *out % 2; // expect: type-error "fmod"
    out[*out] = 0; // expect: type-error "cast the index"
    n = in; // expect: type-error
    in = n; // expect: type-error
    in[0] = 1; // expect: type-error "constant"
    bodies[0] = bodies[1]; // expect: type-error "`const` member"
    v = m; // expect: type-error "`convert_float4(m)`"
    v = (float4)m; // expect: type-error "`convert_float4(m)`"
    v = v + m; // expect: type-error "`convert_float4(m)`"
    v = v * 0.5; // expect: type-error "`0.5f`"
    bytes = bytes + 1; // expect: type-error "`(uchar)1`"
    m += 1u; // expect: type-error "write `1`"
    v = v * 2 + 0.5f;
    v = (float4)(1, 2, 3); // expect: type-error "4 lanes, not 3"
    v = (float4)(m.xy, 0, 0); // expect: type-error "convert_float2"
    float4 w = {1, 2}; // expect: type-error "4 lanes, not 2"
    v.xx = 0; // expect: type-error "twice"
    v++; // expect: type-error "+= 1"
    if (m > 0) n++; // expect: type-error "`any(...)`"
    n = *out ? 1 : 0; // expect: type-error "compare it with zero"
    float lengths[n]; // expect: type-error "constant"
    register int r; // expect: type-error "remove `register`"
    unsigned float z; // expect: type-error
    global int *words = out; // expect: type-error (warning) "cast to `__global int *`"
    switch (n) {
    case 1:
    case 2 - 1: // expect: type-error "already has this label"
        continue; // expect: syntax "not inside a loop"
    }
    goto end; // expect: type-error "no such label"
}
