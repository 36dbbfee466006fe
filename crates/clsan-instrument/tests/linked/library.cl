#include "shared.h"

constant int weights[] = {1, 2, 3};
constant char *constant names[] = {"a", "b"};
int weigh(global Item *item, int i) { return item->values[i] * weights[i] + names[i][i]; }
int follow(struct Holder *holder) { return everywhere(holder->pointer) + own_copy(holder->pointer); }
global int *second(global int *p) { return p + 1; }
__attribute__((overloadable)) int first(global Item *item) { return item->values[0]; }
__attribute__((overloadable)) int first(global int *p) { return *p; }
kernel void fill(global int *p) { p[get_global_id(0)] = 0; }
