// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
void f(int *p) { global int *g = p; }
void f(int *p) { private int *own = p; }
void f(int *p) { (constant int *)p; }
