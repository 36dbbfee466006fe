// buffer: data int[4] iota
// buffer: out int[2]
// launch: scopes(data, out, 2)
// result: out = 5 0
// result: data = 0 1 2 30
struct Item { char unrelated; };

kernel void scopes(global int *data, global int *out, int n) {
    struct Item { int key; union { int value; float real; }; };
    typedef struct { struct { int x, y; }; } Point;
    struct { int a, b; } unnamed[2] = {{1, 2}, {3, 4}};
    global struct Item *items = (global struct Item *)data;
    struct Item item = items[n - 1];
    out[0] = item.key + item.value;
    unnamed[0] = unnamed[n]; // expect: out-of-bounds mode=read object=unnamed offset=16 size=8
    out[1] = unnamed[0].b;
    ((global Point *)data)[n - 1].y = 30;
    items[n].value = 9;      // expect: out-of-bounds object=data offset=20
}
