// options: -I .
// buffer: data int[2]
// launch: elsewhere(data, 2)
#define HEADER "included.h"
#include HEADER
#include "included.h"

kernel void elsewhere(global int *data, int n) {
    put(data, n);    // expect: out-of-bounds offset=8 at=included.h:4
    data[n + 1] = 1; // expect: out-of-bounds offset=12
#line 100 "generator.py"
    data[n + 2] = 1; // expect: out-of-bounds offset=16 at=generator.py:100
}
