// options: -Werror -cl-fast-relaxed-math -cl-single-precision-constant
// buffer: data float[2] = 4
// launch: halve(data) global=3
// result: data = 2 2
kernel void halve(global float *data) {
#ifdef __FAST_RELAXED_MATH__
    data[get_global_id(0)] *= 0.125 * sizeof(1.0); // expect: out-of-bounds offset=8
#endif
}
