#define HERE __LINE__
#define id(x) x
__LINE__ HERE id(
__LINE__
) id(
HERE)
#line 100
__LINE__
#define NUMBER 200
#define NAME "dir\\renamed.cl"
#line NUMBER NAME
__LINE__ __FILE__
# 7 "marker.cl" 1
__LINE__ __FILE__ \
__LINE__
