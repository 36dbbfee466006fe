// buffer: data int[8]
// buffer: out int[3]
// launch: once(data, out)
// result: data = 1 2 1 5 6 1 0 0
// result: out = 5 3 8
int next(int *calls) { return (*calls)++; }

kernel void once(global int *data, global int *out) {
    int i = 0, calls = 0;
    global int *p = data;
    data[i++] = 1;
    data[i++] += 2;
    data[i++]++;
    vstore2((int2)(5, 6), next(&calls), data + i++);
    atomic_inc(&data[next(&calls) + 4]);
    ((global int2 *)data)[next(&calls) + 1].y = 0 * i++;
    int sum = *p++;
    sum += *p++;
    sum += *++p;
    out[0] = i, out[1] = calls, out[2] = sum;
}
