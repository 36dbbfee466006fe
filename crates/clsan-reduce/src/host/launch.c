static cl_command_queue queue;

/* Memory at the start of a page that holds `data`, and zeros after it. */
unsigned char *bytes(size_t size, const char *data, size_t length) {
    unsigned char *room = calloc(size + 2 * 4096, 1);
    if (!room) check(CL_OUT_OF_HOST_MEMORY, "calloc");
    return memcpy(room + (4096 - (uintptr_t)room % 4096), data, length);
}

unsigned char *bytes_of_file(size_t size, const char *path) {
    unsigned char *data = bytes(size, "", 0);
    FILE *file = fopen(path, "rb");
    if (!file || fread(data, 1, size, file) != size) {
        fprintf(stderr, "cannot read %s; run this in the folder that holds it\n", path);
        exit(2);
    }
    fclose(file);
    return data;
}

/* One scalar of an element. Its kind is 'i', 'u', 'f', or 'n' for a normalized channel. */
typedef struct { size_t offset, size; char kind; const char *path; } scalar;
typedef struct { const char *name; size_t size, element_size, scalar_count; const scalar *scalars; } output;

static uint64_t bits_of(const scalar *s, const unsigned char *at) {
    union { uint8_t b; uint16_t h; uint32_t w; uint64_t d; } v;
    memcpy(&v, at, s->size);
    return s->size == 1 ? v.b : s->size == 2 ? v.h : s->size == 4 ? v.w : v.d;
}

static double float_of(const scalar *s, uint64_t bits) {
    union { uint32_t w; float f; uint64_t d; double g; } v;
    if (s->size == 8) return v.d = bits, v.g;
    if (s->size == 4) return v.w = (uint32_t)bits, v.f;
    v.w = (uint32_t)((bits & 0x8000) << 16 | (bits & 0x7fff) << 13);
    if ((bits & 0x7c00) == 0x7c00) return v.w |= 0x7f800000, v.f;
    return v.f * 0x1p112;
}

static void print_scalar(const scalar *s, uint64_t bits) {
    uint64_t sign = (uint64_t)1 << (8 * s->size - 1);
    if (s->kind == 'f') printf("%.*g", s->size == 8 ? 17 : 9, float_of(s, bits));
    else if (s->kind == 'i') printf("%lld", (long long)((bits ^ sign) - sign));
    else printf("%llu", (unsigned long long)bits);
}

static int agree(const scalar *s, uint64_t a, uint64_t b) {
    uint64_t sign = (uint64_t)1 << (8 * s->size - 1), apart = a > b ? a - b : b - a;
    if (s->kind == 'n' && ULPS) return apart <= 1 || apart == 2 * sign - 1;
    if (s->kind != 'f' || a == b) return a == b;
    double x = float_of(s, a), y = float_of(s, b), gap = x > y ? x - y : y - x;
    if (x - x != 0 || y - y != 0) return x != x && y != y;
    if ((a ^ b) & sign) apart = (a & ~sign) + (b & ~sign);
    return apart <= ULPS || gap <= ATOL || gap <= RTOL * (x < 0 ? -x : x) || gap <= RTOL * (y < 0 ? -y : y);
}

/* Prints the first values; or, if some are expected, the first that differ. Returns whether any do. */
int show(output o, const unsigned char *actual, const unsigned char *expected) {
    size_t shown = 0;
    for (size_t index = 0; index < o.size / o.element_size; index++) {
        for (const scalar *s = o.scalars; s < o.scalars + o.scalar_count; s++) {
            size_t at = index * o.element_size + s->offset;
            if (expected && agree(s, bits_of(s, actual + at), bits_of(s, expected + at))) continue;
            if (shown++ == 16) return puts("..."), expected != NULL;
            printf("%s[%zu]%s is ", o.name, index, s->path);
            print_scalar(s, bits_of(s, actual + at));
            if (expected) printf(", expected "), print_scalar(s, bits_of(s, expected + at));
            puts("");
        }
    }
    return expected && shown;
}
