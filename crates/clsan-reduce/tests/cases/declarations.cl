// passes: declarations
// keeps: kernel void wanted
typedef int Unused;
typedef float Real, *Pointer;
enum Colour { RED, GREEN };
enum Size { SMALL };
struct Node { int value; };
constant int table[2] = {1, 2};
constant int measured[3] = {0};
int helper(int x);
int lonely(void);
int helper(int x) { return x + GREEN; }
int only_for_the_other(struct Node node) { return table[node.value]; }
kernel void other(global int *out, struct Node node) { *out = only_for_the_other(node); }
kernel void wanted(global Real *out) { *out = helper(sizeof measured); }
// becomes
typedef float Real, *Pointer;
enum Colour {
    RED, GREEN
};
constant int measured[3] = {0};
int helper(int x) {
    return x + GREEN;
}
kernel void wanted(global Real *out) {
    *out = helper(sizeof measured);
}
