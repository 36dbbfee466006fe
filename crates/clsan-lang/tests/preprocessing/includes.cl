// options: -I tests/preprocessing/headers -I tests/preprocessing/headers/nested
#define TEXT(x) #x
#define PATH(folder, name) TEXT(folder/name.h)
#define ANGLED <guarded.h>
#include "headers/once.h"
#include "headers/nested/../once.h"
#include PATH(headers, guarded)
#include ANGLED
#include <nested/inner.h>
#include <layered.h>
#define ITEM one
#include "repeated.h"
#define ITEM two
#include "repeated.h" // A comment may follow.
#if __has_include("once.h") && __has_include(ANGLED) && !__has_include(<missing.h>)
has_include
#endif
