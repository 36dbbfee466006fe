void f(void) { int a = 1 }
void f(void) { int a = (1; }
void f(void) { if (1) { }
void f(void) { int a = ; }
void f(void) { else ; }
void f(void) { do ; while (1) }
void f(void) { for (;) ; }
void f(void) { int a[2; }
void f(void) { int 1a; }
void f(void) { int a = 09; }
void f(void) { int a = 1uu; }
void f(void) { int a = ''; }
void f(void) { int a = @; }
void f(void) { "open; }
void f(void) { } /* open
void f(void) { int global = 1; }
void f(int a,) { }
void f(void) { void g(void) { } }
struct S { int a : 3; };
}
