#include "pair.h"

#ifndef SCALE
#define SCALE 0
#define BIAS 0
#endif

kernel void keep(global char *c, global uchar *uc, global short *s, global ushort *us, global int *i, global uint *ui,
                 global long *l, global ulong *ul, global float *f, global double *d) {}

kernel void mixed(global float4 *out, constant int *table, local int *tile, global int *nothing, global Pair *pairs,
                  global void *raw, global int *fresh, Pair pair, float3 shift) {
    size_t at = get_global_id(0) + 2 * get_global_id(1), lane = get_local_id(0);
    tile[lane] = table[at] * SCALE + BIAS;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = (float4)(shift + tile[1 - lane], nothing == 0 ? (at % 2 ? INFINITY : -0.0f) : 1);
    pairs[at].second += pair.first;
    ((global uchar *)raw)[at] = get_work_dim();
    fresh[at] = __OPENCL_C_VERSION__;
    if (at == 3) printf("last is %d\n", pair.second);
}
