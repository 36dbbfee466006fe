// The write goes through the parent, so the sub-buffer's flag does not apply.
// buffer: whole int[64]
// buffer: front int[4] read-only inside whole 0
// launch: views(whole, front)
typedef struct { global int *cells; } View;

kernel void views(global int *whole, global int *front) {
    View views[2] = {{whole}, {front}};
    views[0].cells[1] = 1;
}
