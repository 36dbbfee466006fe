// Two headers have one name, and the twin must be made of the one that the driver took.
// options: -I elsewhere
// buffer: out int[2]
// launch: which(out)
kernel void which(global int *out) {
    out[0] =
#include "which.h"
        ;
    out[1] =
#include <which.h>
        ;
}
