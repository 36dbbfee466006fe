// buffer: list int[5] = 4 1 2 3 4
// buffer: grid int[7] iota
// buffer: out int[4]
// launch: idioms(list, grid, out, 6)
// result: out = 10 15 21 6
typedef struct { int count; int items[1]; } List;
typedef struct { int cells[2][3]; int after; } Grid;

kernel void idioms(global List *list, global Grid *grid, global int *out, int n) {
    int own[2][3] = {{1, 2, 3}, {4, 5, 6}};
    for (int k = 0; k < list->count; k++) out[0] += list->items[k];
    for (int k = 0; k < n; k++) out[1] += grid->cells[0][k];
    for (int k = 0; k < n; k++) out[2] += (&own[0][0])[k];
    out[3] = ((global int *)grid)[n];
}
// except: rusticl, the driver gets the original wrong
