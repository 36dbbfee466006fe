typedef struct { int x, y; } Point;
void set(int *p) { *p = 1; }

kernel void faulty(global float *out, global int *in, int n) {
    float sum;
    for (int i = 0; i < n; i++) sum += in[i]; // expect: uninitialized "`sum` is used before"
    int count;
    for (int i = 0; i < n; i++) if (in[i]) count++; // expect: uninitialized
    int index;
    out[index] = 0; // expect: uninitialized
    int flag;
    if (flag) return; // expect: uninitialized
    int start;
    for (; start < n;) start = n; // expect: uninitialized
    global int *pointer;
    *pointer = 0; // expect: uninitialized
    int self = self + 1; // expect: uninitialized
    float stored;
    *out = stored; // expect: uninitialized (warning) "`__global`"
    float4 v;
    v.xy = 0;
    *out = v.x + v.z; // expect: uninitialized "`v.z`"
    Point p;
    p.x = 1;
    *out = p.x * p.y; // expect: uninitialized "`p.y`"
    int bins[4];
    bins[in[0]] += 1; // expect: uninitialized "{0}"
    int part[4];
    for (int i = 0; i < 3; i++) part[i] = i;
    *out = part[2] + part[3]; // expect: uninitialized "`part[3]`"
}

kernel void correct(global float4 *out, global int *in, int n) {
    int maybe;
    if (n) maybe = 1;
    if (n) *in = maybe + 1;
    int previous;
    for (int i = 0; i < n; i++) {
        if (i > 0) in[i] -= previous;
        previous = in[i];
    }
    int late;
    for (int i = 0; i < n; i++) {
        if (in[i]) *in = late + 1;
        late = i;
    }
    int through;
    set(&through);
    float cosine;
    *in = through + sincos(1.0f, &cosine) + cosine;
    int unused;
    (void)unused;
    *in = sizeof unused;
    float4 partly;
    partly.x = 1;
    *out = partly;
    float4 shifted;
    shifted = (float4)(shifted.yzw, 1);
    int chosen;
    switch (n) {
    case 0: chosen = 1; break;
    default: chosen = 2;
    }
    union { int word; uchar bytes[4]; } pun;
    pun.word = chosen;
    int list[8];
    vstore8((int8)(0), 0, list);
    int some[8];
    some[n] = 1;
    local int shared;
    barrier(CLK_LOCAL_MEM_FENCE);
    *in = pun.bytes[3] + list[7] + some[0] + shared;
}
