// `victim` leaves the secret wherever it can, and each of the others reads what it never wrote.
#define SECRET 0x5a5a5a5a
#define SPY(name) kernel void name(global int *out, volatile local int *given)

SPY(victim) {
    volatile local int tile[256];
    volatile int stack[2048];
    for (int k = 0; k < 256; k++) tile[k] = given[k] = SECRET;
    for (int k = 0; k < 2048; k++) stack[k] = SECRET;
}

SPY(local_variable) {
    volatile local int tile[256];
    for (int k = 0; k < 256; k++) out[k] = tile[k];
}

SPY(local_argument) {
    for (int k = 0; k < 256; k++) out[k] = given[k];
}

void spill(global int *out, int skips) {
    if (skips) goto read;
    volatile int stack[1024] = {0};
read:
    for (int k = 0; k < 256; k++) out[k] = stack[k];
}

SPY(private_past_its_initializer) {
    spill(out, out[0] == 0);
}

// What a compiler leaves in padding cannot be arranged, so this one puts the secret there itself.
SPY(padding) {
    typedef struct { char tag; long wide; float3 lanes; } Padded;
    volatile Padded item;
    for (int k = 0; k < sizeof item / 4; k++) ((volatile int *)&item)[k] = SECRET;
    item.tag = item.wide = 0;
    for (int k = 0; k < 3; k++) ((volatile float *)&item)[4 + k] = 0;
    *(global Padded *)out = item;
}
