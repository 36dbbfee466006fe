#define ONE 1
#define HAS_ONE defined(ONE)
#define SQUARE(n) ((n) * (n))
#if defined ONE && defined(SQUARE) && !defined OTHER && HAS_ONE && SQUARE(3) == 9 && !OTHER
defined_works
#endif
#if -1 < 0u
signed_compare
#elif (1 ? -1 : 0u) > 0 && -7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4 && ~0 == -1
unsigned_compare
#endif
#if 0 && 1 / 0 || 1 || 1 % 0
short_circuit
#endif
#if 'a' == 97 && '\n' == 10 && '\377' < 0 && '\x41' == 0101 && 0b11 == 3 && 1 << 40 > 0xffffffffUL
literals
#endif
#if 0xffffffffffffffff > 0 && 0x7fffffffffffffff + 1 > 0
wide
#endif
#if true && !false
booleans
#endif
#if 0
It's fine to have "broken text here.
#nonsense
#if 1 / 0
#else
#error not reached
#endif
#elif 1
second
#elif 1 / 0
#else
#endif
#
# /* empty */
#ifndef ONE
#elifdef ONE
elifdef
#endif
#if __OPENCL_C_VERSION__ == CL_VERSION_1_2 && defined(__ENDIAN_LITTLE__) && defined cl_khr_fp64
driver __OPENCL_C_VERSION__ CL_VERSION_1_1
#endif
#undef __ENDIAN_LITTLE__
#ifndef __ENDIAN_LITTLE__
undefined_for_good
#endif
#if defined(__has_builtin) && __has_builtin(__builtin_expect) && !__has_builtin(__no_such_thing)
has_builtin
#endif
#if __has_attribute(aligned) && !__has_attribute(nonsense) && __has_extension(c_static_assert) && !__has_feature(nonsense)
has_attribute
#endif
#if defined(__has_c_attribute) && __has_declspec_attribute(nonsense) == 0 && __is_identifier(name)
rarer_tests
#endif
