#include "formats/parquet/statistics.h"

#include "formats/parquet/plain.h"

#include <math.h>

enum { LEAST, GREATEST };

#define WIDEN_RANGE(type, range, items, count, has_values)                                                             \
    do {                                                                                                               \
        type least = (has_values) ? (range)[LEAST] : (items)[0];                                                       \
        type greatest = (has_values) ? (range)[GREATEST] : (items)[0];                                                 \
        for (size_t i = 0; i < (count); i++) {                                                                         \
            least = MIN(least, (items)[i]);                                                                            \
            greatest = MAX(greatest, (items)[i]);                                                                      \
        }                                                                                                              \
        (range)[LEAST] = least;                                                                                        \
        (range)[GREATEST] = greatest;                                                                                  \
    } while (0)

static bool any_nan(const Values *values)
{
    bool found = false;
    for (size_t i = 0; i < values->count; i++)
        found |= isnan(values->reals[i]) != 0;
    return found;
}

/* Cutting keeps the order, so the bounds of the cut values are the cut bounds. */
static void bound_set(Bound *self, const char *bytes, size_t size)
{
    self->size = MIN(size, sizeof self->bytes);
    memcpy(self->bytes, bytes, self->size);
}

static int bound_compare(const Bound *self, const char *bytes, size_t size)
{
    size = MIN(size, sizeof self->bytes);
    const int order = memcmp(self->bytes, bytes, MIN(self->size, size));
    return order != 0 ? order : (int)self->size - (int)size;
}

/* Values whose prefixes differ are ordered as those are. */
static inline uint64_t prefix_of(const char *bytes, size_t size)
{
    return __builtin_bswap64(load_masked_word(bytes, MIN(size, sizeof(uint64_t)), 0));
}

static void add_byte_arrays(Statistics *self, Values values)
{
    Bound *least = &self->bounds[LEAST], *greatest = &self->bounds[GREATEST];
    if (!self->has_values) {
        bound_set(least, values.bytes + values.offsets[0], values.offsets[1] - values.offsets[0]);
        *greatest = *least;
    }
    uint64_t low = prefix_of(least->bytes, least->size), high = prefix_of(greatest->bytes, greatest->size);
    for (size_t i = 0; i < values.count; i++) {
        const char *bytes = values.bytes + values.offsets[i];
        const size_t size = values.offsets[i + 1] - values.offsets[i];
        const uint64_t prefix = prefix_of(bytes, size);
        if (prefix >= high && bound_compare(greatest, bytes, size) < 0) {
            bound_set(greatest, bytes, size);
            high = prefix;
        } else if (prefix <= low && bound_compare(least, bytes, size) > 0) {
            bound_set(least, bytes, size);
            low = prefix;
        }
    }
}

void statistics_add(Statistics *self, const Values *values)
{
    if (values->count == 0)
        return;
    switch (values->stored) {
    case STORED_INTEGER:
        WIDEN_RANGE(int64_t, self->integers, values->integers, values->count, self->has_values);
        break;
    case STORED_REAL:
        WIDEN_RANGE(double, self->reals, values->reals, values->count, self->has_values);
        self->has_nan |= any_nan(values);
        break;
    case STORED_WIDE:
        WIDEN_RANGE(Int128, self->wides, values->wides, values->count, self->has_values);
        break;
    case STORED_BYTES:
        add_byte_arrays(self, *values);
        break;
    }
    self->has_values = true;
}

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static void bound_cut(Bound *self, bool is_text)
{
    self->size = MAX_BOUND_BYTES;
    while (is_text && self->size > 0 && continues_character(self->bytes[self->size]))
        self->size--;
}

/* Makes it greater than all that starts with it, by raising the last byte that can rise. Text stays UTF-8. */
static bool bound_raise(Bound *self, bool is_text)
{
    for (; self->size > 0; self->size--) {
        const uint8_t last = (uint8_t)self->bytes[self->size - 1];
        const bool ends_character = !continues_character(self->bytes[self->size]);
        if (is_text ? ends_character && last != 0x7f && last != 0xbf : last != 0xff) {
            self->bytes[self->size - 1] = (char)(last + 1);
            return true;
        }
    }
    return false;
}

static void encode_numbers(const Statistics *self, const Leaf *leaf, Bound out[2])
{
    Values range = {type_stored(leaf->type), 2, {self->integers}, NULL};
    double reals[2];
    if (range.stored == STORED_REAL) {
        /* The zeros compare equal, so a bound at zero must cover both. */
        reals[LEAST] = self->reals[LEAST] == 0 ? -0.0 : self->reals[LEAST];
        reals[GREATEST] = self->reals[GREATEST] == 0 ? 0.0 : self->reals[GREATEST];
        range.reals = reals;
    }
    g_auto(Buffer) plain = {0};
    plain_append(leaf, &range, &plain);
    bound_set(&out[LEAST], plain.data, leaf->width);
    bound_set(&out[GREATEST], plain.data + leaf->width, leaf->width);
}

static void write_range(const Statistics *self, const Leaf *leaf, ThriftWriter *thrift)
{
    Bound range[2];
    if (leaf->physical == PHYSICAL_BYTE_ARRAY)
        memcpy(range, self->bounds, sizeof range);
    else
        encode_numbers(self, leaf, range);

    const bool is_text = leaf->logical == LOGICAL_STRING;
    const bool cut[] = {range[LEAST].size > MAX_BOUND_BYTES, range[GREATEST].size > MAX_BOUND_BYTES};
    for (size_t i = 0; i < G_N_ELEMENTS(cut); i++) {
        if (cut[i])
            bound_cut(&range[i], is_text);
    }
    if (cut[GREATEST] && !bound_raise(&range[GREATEST], is_text))
        return;

    /* Old readers know only these two fields, and compare arrays in them as signed bytes. */
    if (leaf->physical != PHYSICAL_BYTE_ARRAY && leaf->physical != PHYSICAL_FIXED_LEN_BYTE_ARRAY) {
        thrift_write_bytes(thrift, 1, range[GREATEST].bytes, range[GREATEST].size); /* max */
        thrift_write_bytes(thrift, 2, range[LEAST].bytes, range[LEAST].size);       /* min */
    }
    thrift_write_bytes(thrift, 5, range[GREATEST].bytes, range[GREATEST].size); /* max_value */
    thrift_write_bytes(thrift, 6, range[LEAST].bytes, range[LEAST].size);       /* min_value */
    thrift_write_bool(thrift, 7, !cut[GREATEST]);                               /* is_max_value_exact */
    thrift_write_bool(thrift, 8, !cut[LEAST]);                                  /* is_min_value_exact */
}

void statistics_write(const Statistics *self, const Leaf *leaf, ThriftWriter *thrift, int id)
{
    thrift_begin_struct(thrift, id);
    /* INT96 has no defined order. Engines that sort NaN last would skip its rows if bounds left it out. */
    if (self->has_values && !self->has_nan && leaf->physical != PHYSICAL_INT96)
        write_range(self, leaf, thrift);
    thrift_write_i64(thrift, 3, (int64_t)self->null_count);
    thrift_end_struct(thrift);
}
