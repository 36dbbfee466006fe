// buffer: points float[30]
// buffer: bodies float[50]
// buffer: flagged uchar[50]
// buffer: singles float[10]
// buffer: few float[36]
// buffer: other float[56]
// launch: walk(points, bodies, flagged, singles, few, other) global=10 local=1
typedef struct { float mass; float4 velocity; } Body;
typedef struct { char on; int value; } Flagged;

kernel void walk(global float3 *points, global Body *bodies, global Flagged *flagged, global long *singles,
                 global float3 *few, global Body *other) {
    size_t i = get_global_id(0);
    points[i] = 1;        // expect: out-of-bounds hint=element-size
    bodies[i].mass = 1;   // expect: out-of-bounds hint=element-size
    flagged[i].value = 1; // expect: out-of-bounds hint=element-size
    singles[i] = 1;       // expect: out-of-bounds hint=element-size
    few[i] = 1;           // expect: out-of-bounds hint=off-by-one
    other[i].mass = 1;    // expect: out-of-bounds hint=none
}
