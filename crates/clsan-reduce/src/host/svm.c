/* Where each SVM allocation was when the launch was recorded, and where it is now. */
static struct { uint64_t from, size; unsigned char *to; } moves[SVM_COUNT];

/* Takes each aligned word that leads into an allocation for a pointer, and moves it along. */
static unsigned char *relocated(unsigned char *data, size_t size) {
    for (size_t at = 0; at + 8 <= size; at += 8) {
        uint64_t word, nearest = UINT64_MAX;
        memcpy(&word, data + at, 8);
        for (int m = 0; m < SVM_COUNT; m++) {
            uint64_t offset = word - moves[m].from, moved = (uintptr_t)moves[m].to + offset;
            if (offset <= moves[m].size && offset < nearest) nearest = offset, memcpy(data + at, &moved, 8);
        }
    }
    return data;
}
