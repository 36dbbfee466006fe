// buffer: data int[4] iota
// buffer: out int[6]
// launch: no_access(data, out, 1000)
// result: out = 4 1000 3 0 6 1
typedef struct { int first, second[2]; } Record;

kernel void no_access(global int *data, global int *out, int far) {
    out[0] = sizeof data[far] * vec_step(data[far]);
    out[1] = &data[far] - &*data;
    global int *stray = data - far;
    out[2] = stray[far + 3];
    out[3] = (far < 4 && data[far]) + (far < 4 ? data[far] : 0) + !(far >= 4 || data[far]);
    __typeof__(data[far] + 0) sum = 0;
    for (global int *p = data + 3; p >= data; p--) sum += *p;
    out[4] = sum;
    out[5] = ((global Record *)data)[far].second - &((global Record *)data)[far].first;
}
