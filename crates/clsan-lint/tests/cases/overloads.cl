#define SCALE 256
int __attribute__((overloadable)) pick(long x);
int __attribute__((overloadable)) pick(ulong x);

kernel void k(global float *out, global uint *words, uint u, int i, float f, float4 v, int4 n, uchar c,
              read_only image2d_t picture, sampler_t sampler) {
    u = mad24(u, 256, u); // expect: ambiguous-call "`mad24(uint, uint, uint)`, `mad24(int, int, int)`" "`256u` for `256`"
    u = mul24(u, SCALE); // expect: ambiguous-call "`256u`"
    u = mad24(u, 0x100u, u) + mul24(c, c);
    u = min(u, 0x10); // expect: ambiguous-call "`0x10u`"
    i = min(get_global_id(0), 7); // expect: ambiguous-call "`7ul`"
    i = max(i, u); // expect: ambiguous-call "`(uint)i` for `i`"
    f = max(f, 0); // expect: ambiguous-call "`0.0f` for `0`"
    f = clamp(f, -1, 1); // expect: ambiguous-call "`-1.0f` for `-1`, and `1.0f` for `1`"
    f = sqrt(2); // expect: ambiguous-call "`2.0f`"
    f = sqrt(i + 1); // expect: ambiguous-call "`(float)(i + 1)`"
    f = fmax(f, 0.5); // expect: ambiguous-call "`0.5f`"
    c = clamp(c, 0, 255); // expect: ambiguous-call
    f = pow(f, 2) + native_sqrt(2) + fmin(f, 1);
    v = clamp(v, 0.0f, 1.0f) + mix(v, v, f) + pow(v, 2) + select(0.0f, v, n).wzyx;
    i = pick(i); // expect: ambiguous-call

    v = sqrt(n); // expect: type-error "`convert_float4(n)`"
    v = select(v, v, v); // expect: type-error "`convert_int4(v)`"
    f = dot(v); // expect: type-error "takes 2 arguments"
    i = as_int(v); // expect: type-error "needs 4 bytes"
    f = convert_float_sat(i); // expect: type-error "`convert_float`"
    i = ctz(i); // expect: type-error "-cl-std=CL2.0"
    v = read_imagef(picture, sampler, (int2)(0));
    v = read_imagef(picture, sampler, (uint2)(0)); // expect: type-error "convert_int2"
    write_imagef(picture, (int2)(0), v); // expect: type-error "__write_only image2d_t"
    atomic_add(words, 1);
    atomic_add(out, 1); // expect: type-error (warning) "pointer to `__global float`"
    atomic_cmpxchg((global long *)words, 0l, 1l); // expect: ambiguous-call "call `atom_cmpxchg`"
}
