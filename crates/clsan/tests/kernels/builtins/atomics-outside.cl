// buffer: whole int[4] = 5
// buffer: part int[2] inside whole 0
// buffer: wide long[1]
// buffer: out int[2] = 9
// launch: stray(part, wide, out, 2)
// result: whole = 5 5 5 5
// result: out = 0 0
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

kernel void stray(global int *part, global long *wide, global int *out, int n) {
    local uint bins[2];
    out[0] = atomic_add(part + n, 1);         // expect: out-of-bounds object=part offset=8 size=4
    out[1] = atomic_cmpxchg(&part[n], 5, 9);  // expect: out-of-bounds object=part offset=8
    atomic_xchg((global float *)part + n, 1.0f); // expect: out-of-bounds object=part offset=8
    atomic_inc(&bins[n]);                     // expect: out-of-bounds space=local object=bins offset=8
    atomic_max(bins - 1, 3u);                 // expect: out-of-bounds object=bins offset=-4
    atom_add(wide + n - 1, 1L);               // expect: out-of-bounds object=wide offset=8 size=8
}
// except: rusticl, no 64-bit atomics
