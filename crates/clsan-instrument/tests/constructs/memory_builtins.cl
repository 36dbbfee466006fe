// options: -cl-std=CL1.2
// options: -cl-std=CL2.0
// options: --target=spir
typedef struct { int counts[4]; float f[8]; } Stats;

kernel void vectors(global float *g, local short *l, constant uchar *c, global half *h, global double *d, int i) {
    float own[8];
    vstore4(vload4(i, g), i, own); // checked
    vstore3(vload3(i, l + 1), 0, l); // checked
    vstore16(convert_float16(vload16(i, c)), i, g); // checked
    vstore2(1, i++, g++); // checked
    vstore_half(vload_half(i, h), i, h); // checked
    vstore_half_rtz(d[0], i, h); // checked
    vstore_half4_rte(vload_half4(i, (constant half *)c), i, (local half *)l); // checked
    vstorea_half3_rtp(vloada_half3(i, h), i, (half *)own); // checked
    vstorea_half8(vload8(0, d), i, h); // checked
    g[0] = vload2(0, ((global Stats *)g)->f).y; // checked
    prefetch(g + i, 4);
}

kernel void second_results(global float4 *g, local float *l, global int4 *e, int i) {
    float own, owns[2];
    int exponent;
    g[0] = fract(g[1], g + i) + modf(g[2], &g[i]) + sincos(1.f, l + i); // checked
    g[0] = frexp(g[1], e + i) + lgamma_r(g[1], e) + remquo(g[1], g[2], e); // checked
    l[0] = fract(1.5f, &own) + sincos(own, owns + i) + frexp(own, &exponent); // checked
}

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
kernel void atomics(volatile global int *g, local uint *l, global float *f, global long *wide, global Stats *stats, int i) {
    local int count;
    atomic_inc(&count);
    atomic_add(g + i, g[0]); // checked
    g[0] = atomic_cmpxchg(&l[i], 0, i) + atom_max(l, 1u) + atomic_dec(&stats[i].counts[i]); // checked
    f[0] = atomic_xchg(f + i, 1.f); // checked
    atom_add(wide + i, 1); // checked
    atomic_or((volatile global uint *)f + atomic_inc(g), 1 << i); // checked
}

kernel void copies(global float3 *g, local float3 *l, int i) {
    event_t events[2], one = async_work_group_copy(l, g + i, i, 0); // checked
    events[i] = async_work_group_strided_copy(g, l, 4, i, one); // checked
    events[0] = async_work_group_strided_copy(l, (const global float3 *)g, 4, i, events[i]); // checked
    wait_group_events(1, &one);
    wait_group_events(i, events); // checked
}
