// options: -DFLAG -D VALUE=3+4 -DEMPTY= -DTEXT(x)=#x -D QUOTED="a b" -DGONE -UGONE -D EQUALS=a==b -D VALUE=5
// options: -cl-fast-relaxed-math -include tests/preprocessing/headers/guarded.h
FLAG VALUE [EMPTY] TEXT(VALUE) QUOTED GONE EQUALS
#ifdef __FAST_RELAXED_MATH__
fast
#endif
