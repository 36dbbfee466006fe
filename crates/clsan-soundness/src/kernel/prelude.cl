typedef struct { int first; short list[4]; uchar tag; char unused; ushort wide; long last; } Record;

constant int TABLE[12] = {3, 0, 7, 1, 12, 5, 2, 9, -1, 40, 4, 6};
constant uchar GRID[3][5] = {{1, 2}, {3}};

#define BUFFERS \
    global const In *in, global const In *other, global Out *out, global uint *tally, \
    constant short *lookup, global const Record *records, local int *scratch, global uint *result
#define VALUES S0 s0, S1 s1, S2 s2, S3 s3, int n, int divisor, int bias, int4 quad, Record config
#define PARAMETERS BUFFERS, VALUES
#define ARGUMENTS in, other, out, tally, lookup, records, scratch, result, s0, s1, s2, s3, n, divisor, bias, quad, config
#define VARIABLES uint sum = 0, ignored = 0; int fuel = 0, spare = 0, own[12] = {1, 2, 3}
#define AXIS(d) (get_global_id(d) - get_global_offset(d))
#define ITEM (AXIS(0) + get_global_size(0) * (AXIS(1) + get_global_size(1) * AXIS(2)))

// The prover sees loops without a limit and real barriers. What runs is WATCHED: it makes the first
// of the same accesses, always ends, and only notes its barriers, so that they may diverge.
#if WATCHED
#define WATCH_LOOP if (++rounds > 600) { result[2 * MAX_ITEMS] = 1; goto stop; }
#define BARRIER result[MAX_ITEMS + ITEM] = result[MAX_ITEMS + ITEM] * 31 + __COUNTER__ + 1
#define BARRIER_IN_CALL BARRIER
#define TOUCH(index) widen(&least, &most, index)
#define TOUCH_EXTREMES if (least <= most) touch(out, least), touch(out, most)
// A compiler takes a kernel's typed pointers to be aligned, and would fold the checks of that.
#define ENTRY \
    kernel void test(global const void *in_, global const void *other_, global void *out_, global void *tally_, \
                     constant short *lookup, global const void *records_, local int *scratch, global uint *result, VALUES) { \
    global const In *in = in_, *other = other_; global Out *out = out_; global uint *tally = tally_; \
    global const Record *records = records_;
void widen(long *least, long *most, long at) { *least = min(*least, at), *most = max(*most, at); }
#else
#define ENTRY kernel void test(PARAMETERS) {
#define WATCH_LOOP
#define TOUCH(index) touch(out, index)
#define TOUCH_EXTREMES
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define BARRIER_IN_CALL wait_for_all()
void wait_for_all(void) { BARRIER; }
#endif

void touch(global Out *out, long at) { out[at] = -1; }

void exchange(Cell *x, Cell *y) {
    Cell old = *x;
    *x = *y + 1;
    *y = old;
}
