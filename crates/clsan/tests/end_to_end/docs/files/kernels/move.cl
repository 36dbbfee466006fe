typedef struct { char kind; float3 place; } Body;

kernel void move(global Body *bodies, float step) { bodies[get_global_id(0)].place += step; }
