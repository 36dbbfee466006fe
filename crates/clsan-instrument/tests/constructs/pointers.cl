// options: -cl-std=CL1.2
// options: -cl-std=CL2.0
// options: -cl-std=CL3.0 --target=x86_64
// options: --target=spir
typedef struct { global int *data; int length; } Slice;
constant char *constant names[] = {"zero", "one" "two"};
constant int numbers[] = {1, 2, 3};
constant int *constant middle = &numbers[1];
extern constant int later[];
int next(void) { return 1; }

kernel void choices(global int *a, global int *b, int i) {
    (i ? a : b)[i] = 1; // checked
    *(i ? a : 0) = *(i ? NULL : b) + *(a ?: b) + *(i > 1 ? a + 1 : i ? b : a); // checked
    global int *p = 0, *q = NULL, *r = {a}, *s = (next(), b), *t = (next(), (global int *)0);
    p = q = i ? r : s;
    p = 0;
    q = (void *)0;
    *p++ = *--q + *(p += 2) + *(q = a) + i[a] + *(1 + a) + (p - q) + *t; // checked
    if (p == NULL || !q || (p = a) != 0) return;
    global void *raw = a;
    *(global char *)(raw + i) = 0; // checked
    (void)*a;
    __extension__ i++;
    *raw;
    a[i]; // checked
    p = &*a, q = &a[i];
    bool is_set = p;
    *a = is_set ? i : -i; // checked
}

kernel void lost(global int *a, global int *b, local int *l, global ulong *addresses, int i) {
    global int *table[] = {a, b, 0, NULL, [5] = a + 1};
    Slice slice = {.length = 1, .data = b}, slices[2] = {{a}, slice};
    table[i][i] = slice.data[i] + slices[i].data[i]; // checked
    table[i] = 0; // checked
    table[0] = NULL;
    slice.data = 0;
    *table[i]++ = *(slice.data += 1) + *(table[1] = b); // checked
    *(global int *)((size_t)a + 4) = *(global int *)addresses[i]; // checked
    *(local int *)((uintptr_t)l & ~3) = *(global int *)((global char *)0 + addresses[0]); // checked
    int x = 0, y[2] = {0}, *private_table[2] = {&x, y};
    int **pp = private_table;
    pp[i][i] = (size_t)&((global Slice *)0)->length; // checked
    local int one, many[4];
    local int *local shared;
    shared = i ? &one : many;
    shared[i] = 0; // checked
}

kernel void literals(global int *out, int i) {
    out[0] = "text"[i] + names[i][i] + middle[i] + later[i]; // checked
    out[1] = ((int[]){1, out[i], 3})[i] + (Slice){out, 1}.data[i]; // checked
#if __OPENCL_C_VERSION__ >= 200
    int *p = (int[2]){i, i}, *q = &(int){0};
#else
    int *p = &i, *q = p;
#endif
    constant char *words[] = {"a", "bc"}, *word = i ? "yes" : "no";
    char copy[] = "copy", braced[] = {"copy"};
    out[2] = p[i] + *q + words[i][i] + word[i] + copy[i] + braced[i]; // checked
    printf("%d %s %p\n", out[i], "text", out); // checked
    ((int[2]){0, 0})[i] = 1; // checked
}

kernel void statement_expressions(global int *a, global int *b, int i) {
    *({ global int *p = a; if (i) p = b; p + 1; }) = ({ int x[2] = {a[i]}; x[i]; }); // checked
    a[({ b[i]; })] += ({ if (i > 3) return; b[0]; }); // checked
    ({ a[i] = 0; (void)0; }); // checked
    *a = _Generic(i, int: b, default: a)[i] + __builtin_choose_expr(1, a[i], b[i]); // checked
    __builtin_choose_expr(0, a[i], b[i]) = __extension__ a[i]; // checked
}

kernel void hiding(global int *a, int i) {
    int size_t_like = 0, bounds[2] = {0}, state = 0, check = 0, p = 0, at = 0;
    { global int *a = a; }
    { int a[2] = {0}; a[i] = bounds[i] + state + check + p + at + size_t_like; } // checked
    { global int *q = a + 1, *a = q; *a = 0; } // checked
}

constant int later[] = {1, 2};
