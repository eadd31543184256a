#pragma once
#include "formats/batch.h"

/* A view of values with no NULL among them, held as in a Column. */
typedef struct {
    Stored stored;
    size_t count;
    union {
        const void *slots;
        const int64_t *integers;
        const double *reals;
        const Int128 *wides;
        const uint32_t *offsets;
    };
    const char *bytes; /* Followed by BUFFER_SLACK readable bytes. */
} Values;

/* Points into `column` where it has no NULLs, and otherwise into `scratch`. */
Values values_of_column(const Column *column, size_t row_count, Buffer *scratch);

static inline uint64_t load_word(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#define MASKED_BYTES 32

/* Word number `index` of a value of up to MASKED_BYTES, with zeros for whatever follows the value. Has no branch. */
static inline uint64_t load_masked_word(const char *value, size_t size, size_t index)
{
    static const uint64_t masks[2 * MASKED_BYTES / 8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return load_word(value + 8 * index) & load_word((const char *)masks + MASKED_BYTES - size + 8 * index);
}
