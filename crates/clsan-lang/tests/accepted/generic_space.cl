// options: -cl-std=CL2.0
// options: -cl-std=CL3.0
int counter, tentative[2];
int counter = 1;
global float *global saved;
static atomic_uint tickets = ATOMIC_VAR_INIT(0);
int *either(int *a, __generic int *b) { static int calls; return calls++ ? a : b; }

kernel void spaces(global int *g, local int *l, global int *global *table) {
    int own, *p = g;
    p = either(l, &own), p = own ? p : l, p = &counter;
    g = (global int *)p, l = to_local(p), own = p == g;
    atomic_fetch_add_explicit(&tickets, 1, memory_order_relaxed, memory_scope_device);
}
