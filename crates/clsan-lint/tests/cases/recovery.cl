// clang recovers otherwise
#define PAIR(a, b) ((a) + (b))
#defin WIDTH 4 // expect: syntax "not a directive"
#if 1 + // expect: syntax
this is skipped
#endif
#error no device chosen // expect: syntax "no device chosen"

struct Packet {
    int length : 4; // expect: syntax "bit-fields"
    int kind // expect: syntax "add `;` after `kind`"
    float weight;
};

int head(int a int b) { // expect: syntax
    return a + b + missing; // expect: type-error
}

kernel void k(global int *out, global struct Packet *packet) {
    int i = get_global_id(0) // expect: syntax "add `;` after `)`"
    int j = (i + 1; // expect: syntax "add `)`"
    out[i = j; // expect: syntax "add `]`"
    int m = i + * ; // expect: syntax "an expression"
    out[m] = packet->length + packet->kind + packet->weight + head(1, 2);
    out[0] = PAIR(1); // expect: syntax "takes 2 arguments"
    out[1] = 1 @ 2; // expect: syntax "`@`"
    out[2] = 09; // expect: syntax "not a number"
    int table[] = {1, 2 3}; // expect: syntax
    for (int n = 0; n < ; n++) { // expect: syntax
        out[n] = table[n];
        out[n] = (int2)(n); // expect: type-error
        break;
    }
    if (i == ) out[0] = 1; // expect: syntax
    else out[0] = 2;
    if (i > 0 { // expect: syntax "add `)`"
        int *p = out; // expect: address-space-mismatch
    }
}

kernel void intact(global int *out) {
    out[0] = 1;
    out[1] = // the value is missing
} // expect: syntax "an expression"

kernel void open(global int *out) {
    if (*out) {
        *out = 0;
}

kernel void next(global int *out) { // expect: syntax "missing `}`"
    *out = 1;
} // expect: syntax "the source ends"
