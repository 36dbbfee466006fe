// Nine kernels of shapes that kernels.cl lacks. They too compile as CUDA.
#ifdef __CUDACC__
#include "as_cuda.h"
#else
#define LOCAL __local
#define FUNCTION
#define FLOAT2 (float2)
#endif

#define GROUP 256

// Bitonic sort of each block of 2 * GROUP keys.
__kernel void sort(__global const uint *in, __global uint *out) {
    LOCAL uint keys[2 * GROUP];
    uint lane = get_local_id(0), base = get_group_id(0) * 2 * GROUP;
    keys[lane] = in[base + lane];
    keys[lane + GROUP] = in[base + lane + GROUP];
    for (uint size = 2; size <= 2 * GROUP; size <<= 1) {
        bool ascending = (lane & (size / 2)) == 0;
        for (uint stride = size / 2; stride > 0; stride >>= 1) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint at = 2 * lane - (lane & (stride - 1));
            uint left = keys[at], right = keys[at + stride];
            if ((left > right) == ascending) {
                keys[at] = right;
                keys[at + stride] = left;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + lane] = keys[lane];
    out[base + lane + GROUP] = keys[lane + GROUP];
}

// Work-efficient exclusive scan of each block of 2 * GROUP values.
__kernel void scan(__global const uint *in, __global uint *out, __global uint *totals, int n) {
    LOCAL uint tree[2 * GROUP];
    int lane = get_local_id(0), i = 2 * get_global_id(0), step = 1;
    tree[2 * lane] = i < n ? in[i] : 0;
    tree[2 * lane + 1] = i + 1 < n ? in[i + 1] : 0;
    for (int active = GROUP; active > 0; active >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < active) tree[step * (2 * lane + 2) - 1] += tree[step * (2 * lane + 1) - 1];
        step *= 2;
    }
    if (lane == 0) {
        totals[get_group_id(0)] = tree[2 * GROUP - 1];
        tree[2 * GROUP - 1] = 0;
    }
    for (int active = 1; active <= GROUP; active *= 2) {
        step >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < active) {
            int left = step * (2 * lane + 1) - 1, right = step * (2 * lane + 2) - 1;
            uint carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) out[i] = tree[2 * lane];
    if (i + 1 < n) out[i + 1] = tree[2 * lane + 1];
}

__constant uint SHA1_START[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
__constant uint SHA1_ROUND[4] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};

FUNCTION void sha1_block(uint *state, uint *w) {
    uint a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16) w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint f = t < 20 ? (b & c) | (~b & d) : t >= 40 && t < 60 ? (b & c) | (b & d) | (c & d) : b ^ c ^ d;
        uint next = rotate(a, 5u) + f + e + SHA1_ROUND[t / 20] + w[t & 15];
        e = d, d = c, c = rotate(b, 30u), b = a, a = next;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
}

// SHA-1 of messages of up to 13 words, each in a slot of 16.
__kernel void sha1(__global const uint *messages, __global const int *lengths, __global uint *digests) {
    size_t id = get_global_id(0);
    __global const uint *message = messages + id * 16;
    uint w[16] = {0}, state[5];
    int length = lengths[id];
    for (int i = 0; i < length; i++) w[i] = message[i];
    w[length] = 0x80000000;
    w[15] = length * 32;
    for (int i = 0; i < 5; i++) state[i] = SHA1_START[i];
    sha1_block(state, w);
    for (int i = 0; i < 5; i++) digests[id * 5 + i] = state[i];
}

// The position of the first key that is not less than the query.
__kernel void search(__global const uint *keys, int n, __global const uint *queries, __global uint *found) {
    int id = get_global_id(0), low = 0, high = n;
    uint query = queries[id];
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (keys[middle] < query) low = middle + 1;
        else high = middle;
    }
    found[id] = low;
}

#define EMPTY 0xffffffffu

// Look-ups in a hash table with linear probing. Its size is a power of two.
__kernel void probe(__global const uint *keys, __global const uint *values, uint size,
                    __global const uint *queries, __global uint *found) {
    uint id = get_global_id(0), query = queries[id];
    uint slot = (query * 2654435761u >> 7) & (size - 1);
    while (keys[slot] != query && keys[slot] != EMPTY) slot = (slot + 1) & (size - 1);
    found[id] = keys[slot] == query ? values[slot] : 0;
}

// One level of a bottom-up breadth-first search.
__kernel void bfs(__global const int *first_edge, __global const int *edges, __global const int *depth,
                  __global int *next_depth, int vertices, int level) {
    int vertex = get_global_id(0);
    if (vertex >= vertices) return;
    int mine = depth[vertex];
    if (mine < 0) {
        for (int edge = first_edge[vertex]; edge < first_edge[vertex + 1]; edge++) {
            if (depth[edges[edge]] == level) {
                mine = level + 1;
                break;
            }
        }
    }
    next_depth[vertex] = mine;
}

#include "scene.h"

FUNCTION float distance_to(__global const Sphere *sphere, const Ray *ray) {
    float along = 0, squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        float offset = sphere->centre[axis] - ray->origin[axis];
        along += offset * ray->direction[axis];
        squared += offset * offset;
    }
    float inside = sphere->radius * sphere->radius - squared + along * along;
    return inside < 0 ? -1.f : along - sqrt(inside);
}

// Parallel rays, each shaded by the nearest sphere that it hits.
__kernel void raycast(__global const Sphere *spheres, __global const Material *materials, View view,
                      __global Pixel *image) {
    int x = get_global_id(0), y = get_global_id(1), nearest = -1;
    if (x >= view.width || y >= view.height) return;
    Ray ray = {{x * view.pixel_size, y * view.pixel_size, 0.f}, {0.f, 0.f, 1.f}};
    float best = 1e30f;
    for (int i = 0; i < view.spheres; i++) {
        float t = distance_to(&spheres[i], &ray);
        if (t > 0 && t < best) best = t, nearest = i;
    }
    __global Pixel *pixel = &image[y * view.width + x];
    for (int c = 0; c < 3; c++)
        pixel->colour[c] = nearest < 0 ? 0.f : materials[spheres[nearest].material].colour[c] / best;
}

// A FIR filter, four outputs at a time. The signal has taps - 1 more samples than the output.
__kernel void fir(__global const float *signal, __global const float *weights, int taps, __global float *out, int n) {
    int i = get_global_id(0);
    if (4 * i + 3 >= n) return;
    float4 sum = vload4(i, signal) * weights[0];
    for (int tap = 1; tap < taps; tap++) sum += vload4(i, signal + tap) * weights[tap];
    vstore4(sum, i, out);
}

#define FFT_BITS 9

FUNCTION uint reversed(uint x) {
    uint result = 0;
    for (int bit = 0; bit < FFT_BITS; bit++, x >>= 1) result = result << 1 | (x & 1);
    return result;
}

// Radix-2 transform of each block of 2 * GROUP points.
__kernel void fft(__global const float2 *in, __global const float2 *twiddles, __global float2 *out) {
    LOCAL float2 points[2 * GROUP];
    int lane = get_local_id(0);
    in += get_group_id(0) * 2 * GROUP;
    out += get_group_id(0) * 2 * GROUP;
    for (int i = lane; i < 2 * GROUP; i += GROUP) points[reversed(i)] = in[i];
    for (int span = 1; span <= GROUP; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int k = lane % span, even = lane / span * 2 * span + k;
        float2 w = twiddles[k * (GROUP / span)], a = points[even], b = points[even + span];
        float2 turned = FLOAT2(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        points[even] = a + turned;
        points[even + span] = a - turned;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lane; i < 2 * GROUP; i += GROUP) out[i] = points[i];
}
