// options: -cl-std=CL1.1
// options: -cl-std=CL2.0
typedef struct { int a; float4 v; } Plain, *PlainPointer;
struct Node { __global struct Node *next; int values[4]; int tail[1]; };
typedef struct __attribute__((packed)) { char c; int i; short s[3]; float4 v; } Packed;
typedef union { int i[4]; float4 f; struct { short low, high; }; } Mixed;
__constant struct { int key; int values[2]; } table[] = {{1, {2, 3}}, {4, {5, 6}}};
typedef struct { const int fixed; int free; } PartlyConst;
typedef struct { int n; } Row[3];
typedef int __attribute__((aligned(1))) LooseInt;
typedef float Matrix[4][4];
enum Colour { RED, GREEN };

Plain make(int a) { Plain made = {a}; return made; }
struct Pair { int both[2]; } pair(int a) { struct Pair made = {{a, a}}; return made; }
struct { int only; } unnamed(__global int *p);

kernel void file_scope(global Plain *plain, global Packed *packed, global Mixed *mixed, int i) {
    plain[i] = make(i); // checked
    plain[i].v.xy += packed[i].v.zw; // checked
    packed->s[i]++; // checked
    packed[i].i = table[i].values[i]; // checked
    mixed[i].low = mixed->i[i]; // checked
    plain->a = pair(i).both[i]; // checked
    plain->a = (i ? pair(1) : pair(2)).both[i]; // checked
    plain[0] = plain[1] = plain[2]; // checked
    plain->a = make(plain[i].a).v.x; // checked
}

kernel void odd_types(global PartlyConst *partly, global Row *rows, global LooseInt *loose,
                      global Matrix *matrices, global enum Colour *colours, int i) {
    PartlyConst copy = partly[i]; // checked
    partly[i].free = copy.fixed + rows[i][i].n; // checked
    loose[i] += matrices[i][i][i]; // checked
    colours[i] = GREEN; // checked
    colours[i]++; // checked
    global float (*row)[4] = *matrices;
    row[i][i] = (*row)[i] + **row; // checked
}

struct WithConst { const int values[2]; };
struct WithConst with_const(void) { struct WithConst made = {{1, 2}}; return made; }
kernel void const_members(global int *out, int i) {
    *out = with_const().values[i]; // checked
}

kernel void block_scope(global int *out, int i) {
    enum { COUNT = 3 };
    typedef short Small;
    struct Node { Small items[COUNT]; struct Inner { int x; } inner; union { int u; float f; }; } nodes[2];
    struct { struct Inner *first; } holder = {&nodes[0].inner};
    nodes[i].items[i] = holder.first[i].x; // checked
    {
        struct Node;
        struct Node { struct Node *self; char c; } shadowing[2];
        shadowing[i].self = shadowing; // checked
        out[i] = shadowing[i].self->c + sizeof(struct Node) + sizeof(struct { int a[2]; }); // checked
    }
    struct Alone { int a; };
    struct Alone alone[2] = {{0}};
    out[0] = alone[i].a; // checked
    struct __attribute__((packed)) Tight { char c; long l; } tight[2] = {{0}};
    _Static_assert(sizeof tight == 18, "packed");
    struct WithEnum { enum { INNER = 7 } e; int a[sizeof(Small)]; } with_enum[2] = {{INNER}};
    for (int k = 0; k < i; k++) out[k] = tight[k].l + ((global struct Inner *)out)[k].x + with_enum[k].e; // checked
}
