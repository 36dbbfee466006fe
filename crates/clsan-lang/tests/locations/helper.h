#define SECOND(p) p[1]
int first(int *p) { return p[0]; }
