// passes: expressions variables
// keeps: rotate(
// keeps: = dot(
kernel void k(global uint *out, global float4 *v, uint n) {
    uint a = 1, b = 2 * (n + rotate(out[n], n)), c = a;
    v[0].x = dot(v[1] * 2.5f, -v[n]);
}
// becomes
kernel void k(global uint *out, global float4 *v, uint n) {
    rotate(0u, 0u);
    v[0].x = dot((float4)(0), (float4)(0));
}
