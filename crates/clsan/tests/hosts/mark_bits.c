// Random stores, uploads and copies at any byte. A model says what is unwritten, and the program prints how many
// such bytes it has used.
#include "host.h"

enum { BYTES = 1003, ROUNDS = 40, STEPS = 12, WIDTHS = 5 };

static const char *SOURCE =
    "#define PUT(name, store) kernel void name(global uchar *out, global const int *places) { \\\n"
    "    global uchar *at = out + places[get_global_id(0)]; store; }\n"
    "PUT(put1, *at = 1)\n"
    "PUT(put2, *(global short *)at = 1)\n"
    "PUT(put3, vstore3((uchar3)1, 0, at))\n"
    "PUT(put8, vstore2((int2)1, 0, (global int *)at))\n"
    "PUT(put16, *(global int4 *)at = 1)\n"
    "#define USE(name, wanted) kernel void name(global const uchar *in, global const uchar *model, global int *out) { \\\n"
    "    size_t id = get_global_id(0); if (model[id] == wanted && in[id] == 77) atomic_inc(out); }\n"
    "USE(use_written, 1)\n"
    "USE(use_unwritten, 0)\n";

typedef struct {
    cl_mem buffer;
    cl_uchar is_written[BYTES];
} Memory;

static cl_program program;

static size_t below(size_t end) {
    static uint64_t state = 7;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % end;
}

// Half of them need no kernel to move their marks.
static size_t place_below(size_t end) {
    return below(end) & (below(2) ? ~7 : ~0);
}

static cl_mem holding(const void *bytes, size_t size) {
    return CREATE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, size, (void *)bytes);
}

// Neighbouring work-items share a word of marks.
static void scatter(Memory *memory) {
    static const struct { const char *name; int size, alignment; } widths[WIDTHS] = {
        {"put1", 1, 1}, {"put2", 2, 2}, {"put3", 3, 1}, {"put8", 8, 4}, {"put16", 16, 16}};
    size_t chosen = below(WIDTHS), count = 1 + below(8);
    cl_int places[8], size = widths[chosen].size, alignment = widths[chosen].alignment;
    for (cl_int k = 0, at = below(BYTES - 16 * size) / alignment * alignment; k < count; k++, at += size * (1 + below(2)))
        memset(memory->is_written + (places[k] = at), 1, size);
    cl_kernel kernel = kernel_of(program, widths[chosen].name);
    SET(kernel, 0, memory->buffer);
    SET(kernel, 1, holding(places, count * sizeof *places));
    launch(kernel, count);
}

static void upload(Memory *memory) {
    static const cl_uchar zeros[BYTES];
    size_t size = 1 + below(100), at = below(8) ? place_below(BYTES - size) : BYTES - size;
    CHECK(clEnqueueWriteBuffer(queue, memory->buffer, CL_TRUE, at, size, zeros, 0, NULL, NULL));
    memset(memory->is_written + at, 1, size);
}

static void copy(const Memory *from, Memory *to) {
    size_t size = 8 + place_below(300), source = place_below(BYTES - size);
    size_t at = below(8) ? place_below(BYTES - size) : BYTES - size;
    if (from == to && source < at + size && at < source + size) return;
    CHECK(clEnqueueCopyBuffer(queue, from->buffer, to->buffer, source, at, size, 0, NULL, NULL));
    memcpy(to->is_written + at, from->is_written + source, size);
}

static size_t use(const Memory *memory) {
    for (int pass = 0; pass < 2; pass++) {
        cl_kernel kernel = kernel_of(program, pass ? "use_written" : "use_unwritten");
        SET(kernel, 0, memory->buffer);
        SET(kernel, 1, holding(memory->is_written, BYTES));
        SET(kernel, 2, make_buffer(1));
        launch(kernel, BYTES);
    }
    size_t unwritten = 0;
    for (size_t at = 0; at < BYTES; at++) unwritten += !memory->is_written[at];
    return unwritten;
}

static void any_bytes(void) {
    program = build(SOURCE, "");
    size_t unwritten = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Memory both[2] = {0};
        for (int k = 0; k < 2; k++) both[k].buffer = CREATE(clCreateBuffer, context, 0, BYTES, NULL);
        for (int step = 0; step < STEPS; step++) {
            Memory *memory = &both[below(2)];
            size_t action = below(3);
            action == 0 ? scatter(memory) : action == 1 ? upload(memory) : copy(&both[below(2)], memory);
        }
        unwritten += use(&both[0]) + use(&both[1]);
    }
    printf("%zu\n", unwritten);
}

MAIN(SCENARIO(any_bytes))
