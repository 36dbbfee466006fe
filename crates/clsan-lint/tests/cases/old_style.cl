// clang recovers otherwise
int sum();
int later();

void clear(p, n) // expect: old-style-definition (warning) "`clear(__global int *p, int n)`"
global int *p;
{
    for (int i = 0; i < n; i++) p[i] = 0;
}

int none() { return 0; }

kernel void k(global int *g, local int *l) {
    clear(g, 4);
    clear(l, 4); // expect: address-space-mismatch
    clear(g); // expect: type-error "takes 2 arguments, not 1"
    *g = sum(g); // expect: address-space-mismatch "give `sum` a prototype"
    *g = later(1) + none(); // expect: type-error "`()` means `(void)`"
}

int sum(p) // expect: old-style-definition (warning)
int *p;
{
    return *p;
}
