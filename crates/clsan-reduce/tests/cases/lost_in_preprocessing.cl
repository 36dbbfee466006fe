// keeps: #define CAT(a, b) a ## b
#ifdef OTHER
int g(void) {
    return 2;
}
#endif
#define CAT(a, b) a ## b
int f(void) {
    return CAT(1, 2);
}
// becomes
#define CAT(a, b) a ## b
