// buffer: nodes int[3]
// buffer: out int[2]
// launch: link(nodes, out, 3)
// result: out = 7 0
typedef struct { int next[2]; int weight; } Node;

kernel void link(global Node *nodes, global int *out, int n) {
    Node own = {{1, 2}, 7};
    nodes->next[n] = 9;       // expect: out-of-bounds object=nodes offset=12
    out[0] = own.next[n - 1]; // expect: out-of-bounds warning mode=read space=private
    out[1] = own.next[n];     // expect: out-of-bounds object=own offset=12
}
