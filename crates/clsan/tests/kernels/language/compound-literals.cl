// buffer: out int[4]
// launch: literals(out, 2)
// result: out = 30 0 5 6
typedef struct { int x, y; } Point;

kernel void literals(global int *out, int n) {
    out[0] = (int[]){10, 20, 30}[n];
    out[1] = (int[]){10, 20, 30}[n + 1]; // expect: out-of-bounds space=private offset=12 object-size=12
    ((global Point *)out)[n - 1] = (Point){.y = 6, .x = (int[2]){[1] = 5}[n - 1]};
}
