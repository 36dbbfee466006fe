#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef float Wide __attribute__((ext_vector_type(4)));
typedef int Gnu __attribute__((vector_size(16)));
float4 make(void) { return 1; }

kernel void lanes(global float4 *v, global float3 *three, global int16 *wide, global half2 *h, int i) {
    v[i].x = v[i].wzyx.lo.y; // checked
    v[i].xz = v->yy; // checked
    (v[i].hi).x += 1; // checked
    v[i].lo.hi++; // checked
    three[i].hi = three[i].odd; // checked
    three[i].hi += 1; // checked
    three[i] = (float3)(v[i].xy, 1); // checked
    wide[i].even.lo <<= wide[i].sFEDC; // checked
    wide[i]++; // checked
    h[i].y *= h[i].x; // checked
    v[i] = 0; // checked
    v[i] = wide[i].s0123 > 0 ? v[0] : v[1]; // checked
    v[i] = (float4)v[i].x + (float4)(v[i].y) + (float4)wide[0].s0++ + (float4)-v[i].x; // checked
    v[i] = (float4)(v[0].x += 1) + (float4)(float)(v[0].x += 1); // checked
    v[i].x = (float4)(v[0].x, 1, 2, 3).y; // checked
    v[i].x = as_float(wide[i].s3) + convert_float4(wide[i].lo.lo).x; // checked
    (*v).s01 = (float2){v[1].x, v[2].y}; // checked
}

kernel void subscripts(global float4 *v, global Wide *w, global Gnu *g, int i) {
    float4 own = 0, some[2] = {0, 1};
    own[i] = own[1]; // checked
    own[i] += v[i][i]; // checked
    v[i][2] = some[i][i]--; // checked
    v[0].x = make()[i] + (own + own)[i] + w[i][i] + g[i][i]; // checked
    v[0].y = own.wzyx[i] + make().xy[i]; // checked
    own.lo[i] = 1; // checked
    v[0].z = v[i].lo[1] + v[i].hi[i]; // checked
    v[i].hi[1] = 1; // checked
    v[0].w = __builtin_astype(g[i], float4).x; // checked
}
