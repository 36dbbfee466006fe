// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
int counter;
int (^const twice)(int) = ^(int x) { return 2 * x; };

void add(float *sum) { *sum += 1; }

kernel void k(global float *g, local float *l, constant float *c, global int *global *table) {
    add(g);
    add(l);
    add(c); // expect: address-space-mismatch
    float *any = g;
    global float *back = any; // expect: address-space-mismatch "`(__global float *)any`"
    back = (global float *)any;
    back = (global float *)l; // expect: address-space-mismatch
    any = *g > 0 ? g : l; // expect: address-space-mismatch
    global int own; // expect: address-space-mismatch
    static global int calls;
    *g = ctz(counter) + work_group_reduce_add(*g) + fract(*g, any);
}

kernel void unplaced(float *p) {} // expect: address-space-mismatch
