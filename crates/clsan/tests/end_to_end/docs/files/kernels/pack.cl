kernel void pack(global uint *p) {
    *p = mad24(*p, BLOCK, *p);
}
