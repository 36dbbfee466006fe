// buffer: out int[4]
// launch: spell(out, 1)
// result: out = 5 101 0 0
constant char *constant names[] = {"one", "th" "ree"};
constant char padded[2][4] = {"ab", "cde"};

int length(constant char *text) {
    int n = 0;
    while (text[n]) n++;
    return n;
}

kernel void spell(global int *out, int n) {
    char own[] = "xy";
    out[0] = length(names[n]);
    out[1] = padded[n][2];
    out[2] = padded[n + 1][0]; // expect: out-of-bounds object=padded offset=8
    out[3] = own[n + 2];       // expect: out-of-bounds object=own offset=3
}
// except: rusticl, its compiler fails on the original
