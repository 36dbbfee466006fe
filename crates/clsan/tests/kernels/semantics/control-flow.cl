// buffer: data int[6] iota
// buffer: out int[6]
// launch: branch(data, out) global=8
// result: out = 10 21 20 3 -1 5
kernel void branch(global int *data, global int *out) {
    int i = get_global_id(0);
    if (i >= 6) return;
    switch (data[i]) {
        global int *mine;
    case 0: out[i] = 10; break;
    case 1: out[i] = 1;
    case 2: mine = out + i; *mine += 20; return;
    case 4: goto failed;
    default:
#pragma unroll 2
        for (global int *p = data; p < data + 6; p++) {
            if (*p >= i) continue;
            do out[i]++; while (0);
        }
    }
    return;
failed:
    out[i] = -1;
}
