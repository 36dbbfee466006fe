// buffer: table int[4] = 1 2 3 4
// buffer: finished int[1]
// launch: search(table, finished, 5)
// result: finished = 1
kernel void search(global const int *table, global int *finished, int key) {
    int at = 0;
again:
    if (table[at++] != key) goto again; // expect: out-of-bounds offset=16; unchecked
    *finished = 1;
}
