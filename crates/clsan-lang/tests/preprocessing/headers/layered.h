upper
#include_next <layered.h>
