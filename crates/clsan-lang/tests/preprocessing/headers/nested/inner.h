#include "layered.h"
inner
