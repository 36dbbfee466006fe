// The structs that the raycast kernel shares with its host.
#ifndef SCENE_H
#define SCENE_H
typedef struct { float centre[3], radius; int material; } Sphere;
typedef struct { float colour[3]; } Material, Pixel;
typedef struct { float origin[3], direction[3]; } Ray;
typedef struct { int width, height, spheres; float pixel_size; } View;
#endif
