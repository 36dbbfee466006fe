// The store goes ahead, since it stays inside the buffer.
// buffer: nodes int[6]
// launch: link(nodes, 2)
// result: nodes = 0 0 5 0 0 6
typedef struct { int next[2]; int weight; } Node;

void put(global int *list, int at) { list[at] = 6; } // expect: out-of-bounds warning mode=write offset=8

kernel void link(global Node *nodes, int n) {
    nodes[0].next[n] = 5; // expect: out-of-bounds warning mode=write offset=8 object-size=8
    put(nodes[1].next, n);
}
