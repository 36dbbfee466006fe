// buffer: data int[2]
// launch: vendor(data, 2)
kernel void vendor(global int *data, int n) {
    __asm__ volatile("" : "+r"(n));
    __asm__ volatile("" : : "r"(data) : "memory"); // expect: unchecked
    __asm__ volatile("" : : "r"(data[n]));         // expect: out-of-bounds mode=read offset=8
}
// except: rusticl, its compiler fails on the original
