#include "formats/cast.h"

#include "formats/value/parse.h"
#include "formats/value/print.h"

#define PRINTED_ROWS 64

/* Where a column of the result comes from. */
typedef struct {
    int index; /* Among the inner reader's columns, or -1. */
    const char *constant;
} Origin;

typedef struct {
    Reader base;
    Reader *inner;
    Batch *batch; /* The inner reader's. */
    Origin *origins;
    size_t *places; /* Where each of the inner reader's columns goes. */
} CastReader;

static bool is_integer(Type type)
{
    return type.id >= TYPE_TINYINT && type.id <= TYPE_BIGINT;
}

/* Whether every value of `from` is, as it is stored, the same value of `to`. */
static bool is_stored_alike(Type from, Type to)
{
    if (type_stored(from) != type_stored(to))
        return false;
    if (from.id == TYPE_DECIMAL && to.id == TYPE_DECIMAL)
        return from.scale == to.scale && from.precision <= to.precision;
    return from.id == to.id || (is_integer(from) && is_integer(to) && from.id < to.id) ||
           (type_is_timestamp(from) && type_is_timestamp(to)) || (from.id == TYPE_FLOAT && to.id == TYPE_DOUBLE) ||
           (from.id == TYPE_TIME && to.id == TYPE_STRING) || to.id == TYPE_BINARY;
}

/* Other casts go through a value's text, which for these types is not the value itself. */
static bool could_round(Type from, Type to)
{
    return !is_stored_alike(from, to) && from.id != TYPE_STRING && to.id != TYPE_STRING &&
           (type_stored(from) == STORED_REAL || type_stored(to) == STORED_REAL);
}

static void move_column(Column *from, Column *to, size_t row_count)
{
    memcpy(to->validity, from->validity, (row_count + 7) / 8);
    to->null_count = from->null_count;
    if (to->stored != STORED_BYTES) {
        memcpy(to->integers, from->integers,
               row_count * (to->stored == STORED_WIDE ? sizeof(Int128) : sizeof(int64_t)));
        return;
    }
    memcpy(to->offsets, from->offsets, (row_count + 1) * sizeof *to->offsets);
    const Buffer spare = to->bytes;
    to->bytes = from->bytes;
    from->bytes = spare;
}

static void convert_column(const Column *from, Batch *batch, size_t index)
{
    Column *to = &batch->columns[index];
    const ColumnPrinter print = column_printer(from->type);
    const ValueParser parse = value_parser(to->type);
    char slots[PRINTED_ROWS * PRINT_ROOM];
    uint8_t sizes[PRINTED_ROWS] = {0};
    for (size_t row = 0; row < batch->row_count; row++) {
        const size_t slot = row % PRINTED_ROWS;
        if (print && slot == 0)
            print(from, row, MIN(batch->row_count - row, PRINTED_ROWS), slots, sizes);
        size_t size = sizes[slot];
        const char *text = print ? slots + slot * PRINT_ROOM : column_bytes(from, row, &size);
        if (!column_is_valid(from, row))
            column_set_null(to, row);
        else if (!parse(to, row, text, size))
            batch_reject(batch, index, row, text, size);
    }
}

static void fill_column(const char *constant, Batch *batch, size_t index)
{
    Column *column = &batch->columns[index];
    const ValueParser parse = value_parser(column->type);
    const size_t size = constant ? strlen(constant) : 0;
    for (size_t row = 0; row < batch->row_count; row++) {
        if (!constant)
            column_set_null(column, row);
        else if (!parse(column, row, constant, size))
            batch_reject(batch, index, row, constant, size);
    }
}

static void cast_column(CastReader *self, Batch *batch, size_t index)
{
    const Origin origin = self->origins[index];
    Column *to = &batch->columns[index];
    Column *from = origin.index < 0 ? NULL : &self->batch->columns[origin.index];
    if (from && is_stored_alike(from->type, to->type)) {
        move_column(from, to, batch->row_count);
        return;
    }
    if (from)
        convert_column(from, batch, index);
    else
        fill_column(origin.constant, batch, index);
    if (to->type.id == TYPE_STRING)
        batch_reject_invalid_utf8(batch, index);
}

static bool cast_read(Reader *reader, Batch *batch, GError **error)
{
    CastReader *self = (CastReader *)reader;
    self->batch->row_capacity = MIN(self->batch->row_capacity, batch->row_capacity);
    if (!reader_read(self->inner, self->batch, error))
        return false;
    batch->row_count = self->batch->row_count;
    for (unsigned i = 0; i < self->batch->rejects->len; i++) {
        Reject *reject = &g_array_index(self->batch->rejects, Reject, i);
        const Reject moved = {self->places[reject->column], reject->row, g_steal_pointer(&reject->value)};
        g_array_append_val(batch->rejects, moved);
    }
    for (size_t i = 0; i < batch->schema->count; i++)
        cast_column(self, batch, i);
    return true;
}

static void cast_destroy(Reader *reader)
{
    CastReader *self = (CastReader *)reader;
    reader_free(self->inner);
    batch_free(self->batch);
    g_free(self->origins);
    g_free(self->places);
    g_free(self);
}

static bool is_same_schema(const Schema *a, const Schema *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = g_str_equal(a->fields[i].name, b->fields[i].name) && type_equal(a->fields[i].type, b->fields[i].type);
    return same;
}

/* Looks from `start` on first, since columns mostly keep their order. Returns -1 if there is none. */
static int find_free_place(const CastReader *self, const Schema *to, const char *name, size_t start,
                           int (*compare)(const char *, const char *))
{
    for (size_t i = 0; i < to->count; i++) {
        const size_t place = (start + i) % to->count;
        if (self->origins[place].index < 0 && compare(to->fields[place].name, name) == 0)
            return (int)place;
    }
    return -1;
}

static bool place_column(CastReader *self, size_t index, const Schema *to, GError **error)
{
    const Field *field = &self->batch->schema->fields[index];
    int place = find_free_place(self, to, field->name, index, strcmp);
    if (place < 0)
        place = find_free_place(self, to, field->name, index, g_ascii_strcasecmp);
    if (place < 0)
        return fail(error, ERROR_FATAL, "it has a column '%s' that the rest of the data lacks", field->name);
    if (could_round(field->type, to->fields[place].type)) {
        g_autofree char *here = type_to_string(field->type);
        g_autofree char *there = type_to_string(to->fields[place].type);
        return fail(error, ERROR_FATAL, "its column '%s' is %s, but %s in the rest of the data", field->name, here,
                    there);
    }
    self->origins[place].index = (int)index;
    self->places[index] = (size_t)place;
    return true;
}

Reader *cast_reader_new(Reader *reader, Schema *from, Schema *to, GHashTable *constants, GError **error)
{
    static const ReaderDriver driver = {.read = cast_read, .destroy = cast_destroy};
    if (is_same_schema(from, to))
        return reader;
    CastReader *self = g_new(CastReader, 1);
    *self = (CastReader){{&driver}, reader, batch_new(from), g_new0(Origin, to->count), g_new(size_t, from->count)};
    g_autoptr(Reader) cast = &self->base;
    for (size_t i = 0; i < to->count; i++)
        self->origins[i] = (Origin){-1, constants ? g_hash_table_lookup(constants, to->fields[i].name) : NULL};
    for (size_t i = 0; i < from->count; i++)
        if (!place_column(self, i, to, error))
            return NULL;
    return g_steal_pointer(&cast);
}
