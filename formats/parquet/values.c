#include "formats/parquet/values.h"

/* Visits only the set bits, so a column that is mostly NULL costs little. */
G_ALWAYS_INLINE static inline void gather(char *out, const void *slots, size_t width, const uint8_t *validity,
                                          size_t row_count)
{
    for (size_t first = 0; first < row_count; first += 64) {
        uint64_t valid = load_word(validity + first / 8);
        if (row_count - first < 64)
            valid &= (UINT64_C(1) << (row_count - first)) - 1;
        for (; valid; valid &= valid - 1, out += width)
            memcpy(out, (const char *)slots + (first + (size_t)__builtin_ctzll(valid)) * width, width);
    }
}

Values values_of_column(const Column *column, size_t row_count, Buffer *scratch)
{
    Values values = {column->stored, row_count - column->null_count, {column->integers}, column->bytes.data};
    if (column->null_count == 0)
        return values;

    char *out = buffer_reserve(scratch, (row_count + 1) * sizeof(Int128));
    values.slots = out;
    if (column->stored == STORED_BYTES) {
        /* A NULL has no bytes, so each value still starts where the one before it ends. */
        out = mempcpy(out, column->offsets, sizeof(uint32_t));
        gather(out, column->offsets + 1, sizeof(uint32_t), column->validity, row_count);
    } else if (column->stored == STORED_WIDE) {
        gather(out, column->wides, sizeof(Int128), column->validity, row_count);
    } else {
        gather(out, column->integers, sizeof(int64_t), column->validity, row_count);
    }
    return values;
}
