// Each guess is wrong or cannot be made, though every access is inside.
// buffer: table int[4] = 1 2 3 4
// buffer: picks int[3] = 1 -2 0
// buffer: out int[3]
// launch: middle(table, null, picks, out, 3)
// result: out = 8 0 4
kernel void middle(global const int *table, global const int *none, global const int *picks, global int *out, int n) {
    global const int *centre = table + 2;
    int sum = 0, at = 0;
    for (int k = 0; k < n; k++) sum += centre[picks[k]];
    out[0] = sum;
    sum = 0;
    for (int k = 0; k < n; k++) if (none) sum += none[picks[k]];
    out[1] = sum;
    while (centre[at] != 1) at--;
    out[2] = -2 * at;
}
