#include "shared.h"

kernel void run(global Item *items, global int *out, int i) {
    struct Holder holder = {i ? out : items->values};
    *second(out) = weigh(items, i) + weights[i] + follow(&holder) + first(items) + first(out);
    out[i] = everywhere(out) + own_copy(out);
    fill(out);
}
