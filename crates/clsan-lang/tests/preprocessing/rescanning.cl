// A macro does not expand inside itself, directly or through others.
#define self self + 1
#define ping pong
#define pong ping
#define twice(v) twice(v) * twice(v)
#define id(v) v
self ping pong twice(twice(self)) id(self) id(id(ping)) id(id)(1)

// A call may be completed by the text after the expansion.
#define scale(a) a * shift
#define shift(a) scale(a)
scale(2)(9)
#define opener wrap(~
#define wrap(v) [v]
#define alias wrap
opener 5) alias (1) alias
(2) alias + wrap
#define apply(f) f(w)
#define w 0, 1
#define first(a, ...) a
apply(first) id(id(alias)(0) + id)(1)

// Delayed expansion.
#define nothing
#define later(f) f nothing
#define one() 1
later(one)() id(later(one)())
#define left (
#define right )
wrap left 1 right id(wrap left 1 right)

// Redefinition, and directives among the arguments.
#define value 1
#define uses value
#undef value
#define value 2
uses wrap(
#ifdef value
  yes
#else
  no
#endif
)
#pragma push_macro("value")
#undef value
value
#pragma pop_macro("value")
value __COUNTER__ id(__COUNTER__) twice(__COUNTER__)
