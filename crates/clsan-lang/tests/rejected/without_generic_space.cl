// options: -cl-std=CL1.2
// options: -cl-std=CL3.0 -Xclang -cl-ext=-all
int counter;
global int counter = 0;
void f(void) { static int calls; }
void f(global int *g) { int *p = g; }
void f(local int *l) { (int *)l; }
void g(int *p); void f(global int *p) { g(p); }
