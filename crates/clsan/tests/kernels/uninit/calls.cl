// flags: --checks default,race,uninit
// buffer: in int[2] = 1 0
// buffer: out float[2]
// launch: fine(in, out) global=2
// launch: faulty(in, out) global=2
// result: in = 1 0
float pick(int which, float first, float second) {
    return which ? first : second;
}

float twice(float value) {
    return 2 * value; // expect: uninitialized object=late
}

void maybe_set(float *place, int is_wanted) {
    if (is_wanted) *place = 3;
}

kernel void fine(global const int *in, global float *out) {
    int wanted = in[get_global_id(0)];
    float early, cosine, sine = sincos(0.0f, &cosine);
    maybe_set(&early, wanted);
    out[get_global_id(0)] = pick(wanted, early, sine) + cosine;
}

kernel void faulty(global const int *in, global float *out) {
    float late;
    maybe_set(&late, in[get_global_id(0)]);
    out[get_global_id(0)] = twice(pick(1, late, 0));
}
