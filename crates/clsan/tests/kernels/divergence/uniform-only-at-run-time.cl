// Nothing can be proved of these conditions, but each has one value in a group.
// buffer: modes int[8] = 3 3 3 3 1 1 1 1
// buffer: out int[8]
// launch: k(modes, out) global=8 local=4
typedef struct { int low, high; } Pair;

int sum(local int *part, int value) {
    part[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    int total = part[0] + part[1] + part[2] + part[3];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (total < 0) return 0;
    return total;
}

Pair both(local int *part, Pair pair) {
    Pair result = {sum(part, pair.low), sum(part, pair.high)};
    return result;
}

global int *slot(global int *out, local int *part) { return out + sum(part, 0) + get_global_id(0); }

kernel void k(global const int *modes, global int *out) {
    local int part[4];
    const int id = get_global_id(0), mode = modes[id];
    int total = 0, calls = 0;
    if (id % 4 == 0) {
        if (mode > 5) return;
    }
    while (sum(part, calls++) < 4 * mode) total += id;
    for (int i = 0; i < mode; i += 1 + sum(part, 0)) {
        if (i == 1) continue;
        switch (mode + i) {
        case 1: total += sum(part, id);
        case 2 ... 3: total = total * 2 + sum(part, total); break;
        default: goto past;
        }
        total++;
    }
    total += 1000;
past:
    total += mode > 2 && sum(part, calls++) > 3 ? sum(part, 7) : -sum(part, id);
    Pair pair = both(part, (Pair){id, total});
    float4 scaled = sum(part, 1), lanes = {pair.low, 0, 0, 1};
    total += part[id % 4] + (barrier(CLK_LOCAL_MEM_FENCE), sum(part, 5));
    *slot(out, part) = total + pair.high + calls + (int)(scaled.x + lanes.x);
}
