typedef struct { int id; float2 at; } Point;
constant short table[3] = {10, 20, 30};

kernel void place(global Point *points, global float *raw, global int *counts) {
    int i = get_global_id(0);
    global Point *point = points + i;
    point->at.y = table[i + 1];
    point->at.x = vload2(1, raw).x;
    atomic_inc(counts + i);
    point->id = raw[i * 8];
}
