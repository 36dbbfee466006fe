// passes: parameters fields
enum { A, B, C };
typedef struct { int a, *b, c; float unused[4]; union { int seen; char unseen; }; int named; } S;
int f(int, S *, int, int);
int f(int first, S *s, int third, int last) { return s->c + s->seen + B; }
int g(int passed) { S s = {.named = 1}; return f(passed, &s, 3, 4); }
// becomes
enum {
    B
};
typedef struct {
    int c;
    union {
        int seen;
    };
    int named;
} S;
void f(S *);
void f(S *s) {
    s->c + s->seen + B;
}
void g() {
    S s = {.named = 1};
    f(&s);
}
