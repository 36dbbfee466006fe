#define ID get_global_id(0)

// proved: n=10 a=10
// Undefined: n=0
kernel void clamped(global int *a, global int *data, int n) { a[clamp(data[0], 0, n - 1)] = a[max(min(data[1], n - 1), 0)]; }

// proved: global=64 local=16 n=50 a=50
kernel void up_to_a_minimum(global int *a, int n) {
    int start = ID * 8, end = min(start + 8, n), window[8];
    for (int i = start; i < end; i++) window[i - start] = a[i];
}

// proved: global=8x8 step=100 a=708
// Undefined: global=8x8 step=8388608
kernel void narrow_product(global int *a, int step) { a[mad24(get_global_id(1), step, (int)ID)] = 0; }

// proved: global=8 a=6
kernel void mirrored(global int *a) { a[abs((int)ID - 5)] = 0; }

// proved: a=256
kernel void saturated(global int *a, global int *data, float x) { a[convert_uchar_sat(x)] = a[convert_uchar_sat(*data)]; }

// proved: global=64 n=50 a=50
kernel void selects(global int *a, int n) { int i = ID; a[select(0, i, i < n)] = 0; }

// proved: n=1024 a=11
kernel void logarithm(global int *a, uint n) { a[31 - clz(n)] = 0; }

// proved: global=8 a=24 b=32
kernel void vectors(global float *a, global float *b) { vstore4((float4)(vload3(ID, a), 0), ID, b); }

// proved: global=8 a=8 b=8
// AgainstFlags: a=8:read-only
kernel void atomics(global int *a, global float *b) { atomic_inc(a + ID); fract(1.5f, b + ID); }

// The builtin changes the index.
// DependsOnData: a=1000
kernel void second_result(global int *a, float x) { int e = 0; frexp(x, &e); a[e] = 0; }

// proved: global=64 local=16 a=127 t=16
kernel void copies(global int *a, local int *t) {
    event_t done = async_work_group_strided_copy(t, a + 32 * get_group_id(0), 16, 2, 0);
    wait_group_events(1, &done);
}

// safe: global=16x16 from=10,12 to=10,12 sampler=0
// MayBeOutside: global=16x16 from=10,11 to=10,12 sampler=0
// safe: global=16x16 from=10,11 to=10,12 sampler=4
kernel void images(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(ID, get_global_id(1));
    if (at.x < get_image_width(to) && at.y < get_image_dim(to).y) write_imagef(to, at, read_imagef(from, sampler, at));
}

// safe: global=10x12 to=10,12
// MayBeOutside: global=11x12 to=10,12
kernel void whole_image(write_only image2d_t to) { write_imagef(to, (int2)(ID, get_global_id(1)), 0); }
