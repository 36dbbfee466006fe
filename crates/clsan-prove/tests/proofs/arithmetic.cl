#define ID get_global_id(0)

// proved: global=64 local=16 a=64
// proved: global=64 a=64
// proved: global=64 offset=100 a=164
// proved: global=60 local=16 a=60
kernel void by_id(global int *a) { a[ID] = 0; }

// proved: global=64x32 local=16x8 w=70 a=2234
// MayBeOutside: global=64x32 local=16x8 w=-1
// Undefined: global=64x32 local=16x8 w=100000000
kernel void rows(global int *a, int w) {
    int x = ID, y = get_global_id(1);
    a[y * w + x] = 0;
}

// proved: global=64 local=16 a=64
// proved: global=64 a=64
kernel void by_group(global int *a) { a[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 0; }

// proved: global=100 local=10 w=7 h=15 a=104
kernel void transposed(global int *a, int w, int h) { int i = ID; a[i % w * h + i / w] = 0; }

// proved: global=100 local=10 w=7 a=100
kernel void rebuilt(global int *a, int w) { int i = ID; a[i / w * w + i % w] = 0; }

// MayBeOutside: global=8 by=-1
// proved: global=8 offset=1 by=-1 a=8
kernel void negative_step(global int *a, int by) { a[ID + by] = 0; }

// An unsigned index that wraps is huge, not negative.
// MayBeOutside: global=8 a=1000
// proved: global=8 a=4294967297
kernel void wraps(global int *a) { uint i = ID; (a + 1)[i - 1] = 0; }

// proved: global=1000 a=256
// proved: global=100 a=100
kernel void narrowed(global int *a) { a[(uchar)ID] = 0; }

// MayBeOutside: global=129
// proved: global=128 a=128
kernel void narrowed_with_sign(global int *a) { a[(char)ID] = 0; }

// proved: global=4 by=33 a=7
// proved: global=4 by=-30 a=13
kernel void masked_count(global int *a, int by) { a[(int)ID << by] = 0; }

// proved: a=256
kernel void hashed(global int *a, global uint *data) { a[(data[0] * 2654435761u + 7) >> 24] = 0; }

// proved: a=13
kernel void masked(global int *a, global int *data) { a[data[0] & 12] = 0; }

// DependsOnData: a=1000
kernel void signed_remainder(global int *a, global int *data) { a[data[0] % 10] = 0; }

// proved: a=19
kernel void shifted_remainder(global int *a, global int *data) { a[data[0] % 10 + 9] = 0; }

// The mask does not help: the optimiser may take it that the sum cannot overflow.
// Undefined:
kernel void overflows(global int *a, global int *data) { a[(data[0] + 1) & 7] = 0; }

// Undefined:
kernel void guarded_overflow(global int *a, global int *data) {
    int i = data[0] * 2;
    if (i >= 0 && i < 8) a[i] = 0;
}

// Undefined: n=0
// proved: n=3 a=3
kernel void divided(global int *a, global uint *data, uint n) { a[data[0] % n] = 0; }

// Undefined:
kernel void from_float(global int *a, float x) { a[clamp((int)x, 0, 7)] = 0; }

// Undefined: n=0
// proved: n=1 a=8
kernel void unset(global int *a, int n) {
    int i;
    if (n) i = 7;
    a[i & 7] = 0;
}

// proved: global=256 local=64 j=32 a=256
kernel void partner(global int *a, uint j) { uint i = ID; a[i ^ j] = a[i | j]; }

// proved: global=512 local=64 p=16 a=1024
kernel void butterfly(global int *a, int p) {
    int i = ID, k = i & (p - 1), j = ((i - k) << 1) + k;
    a[j] = a[j + p];
}

// Unsequenced:
kernel void unsequenced(global int *a) { int i = 0; a[i] = i++; }

// proved: a=2
kernel void sequenced(global int *a) { int i = 0, j; j = i++, a[i++] = j; }

// proved: a=256
kernel void compound(global int *a) { uchar c = 250; c += 10; c -= 5; a[c] = 0; }

// The product is beyond what the prover's numbers hold, and wraps to negative values too.
// DependsOnData:
kernel void wraps_far(global long *a) {
    long x = a[0], y;
    if (x < 1L << 62) return;
    y = x << 60;
    if (y < 10) a[y] = 0;
}

// Bounding the dividend leads to the remainder, whose laws need the dividend's bounds.
// safe: global=64x64 a=40
kernel void relates_a_remainder_to_its_dividend(global int *a) {
    uint sum = ID + get_global_id(1);
    if (sum < 50 && sum < sum % 7 + 30) a[sum / 3 * 3] = 0;
}

// proved: global=100 scale=0.5 a=50
// MayBeOutside: global=100 scale=-0.5
// Undefined: global=100 scale=1e9
// Undefined: global=100 scale=NaN
kernel void scaled(global int *a, float scale) { a[(int)floor((ID + 0.5f) * scale)] = 0; }

// An inexact quotient may be rounded up once too often.
// proved: n=1000 a=252
kernel void rounded_up(global int *a, uint n) { a[convert_uint_rtp((float)n / 4)] = 0; }

// Undefined:
kernel void divided_by_zero(global int *a) { a[(int)fmin(1.f / ID, 7.f)] = 0; }

// DependsOnData: a=1000
kernel void bits_of_a_float(global int *a) { a[as_uint(1.f)] = 0; }
