// With the last element in place of zero, these would fault elsewhere, end early or never end.
// buffer: links int[4] = 1 2 7 1000
// buffer: wide long[2] = 1 4294967297
// buffer: small int[2] = 5 6
// buffer: out int[3]
// launch: chase(links, wide, small, out, 2)
// result: out = 10 6 7
kernel void chase(global const int *links, global const long *wide, global const int *small, global int *out, int n) {
    int sum = 0, at = 2;
    for (int k = 0; k < n; k++) {
        int link = links[small[k]]; // expect: out-of-bounds object=links offset=20
        sum += small[link];
    }
    out[0] = sum;
    sum = 0;
    for (int k = 0; k < n; k++) sum += small[wide[k]]; // expect: out-of-bounds object=small offset=17179869188
    out[1] = sum;
    while (links[at]) at = links[at]; // expect: out-of-bounds object=links offset=28
    out[2] = at;
}

// launch: endless(links, out)
kernel void endless(global const int *links, global int *out) {
    int at = 2, next;
    while ((next = links[at])) at = next; // expect: out-of-bounds object=links offset=28
    out[2] = at;
}
