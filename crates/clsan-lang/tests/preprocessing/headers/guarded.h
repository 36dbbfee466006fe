#ifndef GUARDED
#define GUARDED
guarded __LINE__
#endif
