typedef struct { int values[4]; } Item;
struct Holder { global int *pointer; };
extern constant int weights[];
int weigh(global Item *item, int i);
int follow(struct Holder *holder);
global int *second(global int *p);
__attribute__((overloadable)) int first(global Item *item);
__attribute__((overloadable)) int first(global int *p);
inline int everywhere(global int *p) { return *p; }
static int own_copy(global int *p) { return p[1]; }
kernel void fill(global int *p);
