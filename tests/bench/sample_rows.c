#include "tests/bench/sample_rows.h"

struct SampleColumn {
    Type type;
    int64_t least, most; /* Of the value, or of its length. */
    int64_t step;        /* Between values. With none, the column counts up instead, one step in four rows. */
    const char *words;   /* Between bars. With no length, a value is one of them. */
};

#define PROSE                                                                                                          \
    "furiously |slyly |carefully |blithely |quickly |fluffily |regular |final |ironic |even |bold |special |pending |" \
    "express |unusual |silent |packages |requests |accounts |deposits |foxes |ideas |theodolites |pinto beans |"       \
    "instructions |sleep |wake |are |cajole |haggle |nag |use |boost |the |the |the |about |above |across |after |. "
#define MONEY                                                                                                          \
    {                                                                                                                  \
        TYPE_DECIMAL, 15, 2                                                                                            \
    }
#define YEAR_2020 INT64_C(1577836800000000)

static const SampleColumn lineitem[] = {
    {{.id = TYPE_BIGINT}, .least = 1000000},
    {{.id = TYPE_INT}, 1, 200000, 1, NULL},
    {{.id = TYPE_INT}, 1, 10000, 1, NULL},
    {{.id = TYPE_INT}, 1, 7, 1, NULL},
    {MONEY, 100, 5000, 100, NULL},
    {MONEY, 90000, 10000000, 1, NULL},
    {MONEY, 0, 10, 1, NULL},
    {MONEY, 0, 8, 1, NULL},
    {{.id = TYPE_STRING}, .words = "A|N|N|R"},
    {{.id = TYPE_STRING}, .words = "F|O"},
    {{.id = TYPE_DATE}, 8036, 10561, 1, NULL},
    {{.id = TYPE_DATE}, 8036, 10561, 1, NULL},
    {{.id = TYPE_DATE}, 8036, 10561, 1, NULL},
    {{.id = TYPE_STRING}, .words = "DELIVER IN PERSON|COLLECT COD|NONE|TAKE BACK RETURN"},
    {{.id = TYPE_STRING}, .words = "REG AIR|AIR|RAIL|SHIP|TRUCK|MAIL|FOB"},
    {{.id = TYPE_STRING}, 10, 43, .words = PROSE "|, "},
};
static const SampleColumn floats[] = {{{.id = TYPE_DOUBLE}, 0, INT64_C(1) << 50, 1, NULL},
                                      {{.id = TYPE_DOUBLE}, 0, 1000000, 1, NULL},
                                      {{.id = TYPE_FLOAT}, 0, 100000000, 1, NULL}};
static const SampleColumn timestamps[] = {{{TYPE_TIMESTAMP, .scale = 6}, YEAR_2020, YEAR_2020 / 10 * 11, 1, NULL},
                                          {{.id = TYPE_TIMESTAMP}, YEAR_2020, YEAR_2020 / 10 * 11, 1000000, NULL}};
static const SampleColumn long_text[] = {{{.id = TYPE_STRING}, 500, 4000, .words = PROSE "|, |\"|\n"}};
static const SampleColumn binaries[] = {{{.id = TYPE_BINARY}, 20000, 100000, 1, NULL}};

#define COLUMNS(array) array, G_N_ELEMENTS(array)

const Sample samples[] = {
    {"lineitem", COLUMNS(lineitem), .copies = 1},
    {"512 columns", COLUMNS(lineitem), .copies = 32},
    {"mostly NULLs", COLUMNS(lineitem), .copies = 4, .null_percent = 95},
    {"floats", COLUMNS(floats), .copies = 3},
    {"timestamps", COLUMNS(timestamps), .copies = 4},
    {"long text", COLUMNS(long_text), .copies = 1, .most_rows = 460},
    {"large binaries", COLUMNS(binaries), .copies = 1, .most_rows = 17},
    {0},
};

static int64_t draw(GRand *random, int64_t least, int64_t most)
{
    return least + (int64_t)(g_rand_double(random) * (double)(most - least + 1));
}

static void set_bytes(Column *column, size_t row, const SampleColumn *kind, char **words, GRand *random)
{
    const size_t size = (size_t)draw(random, kind->least, kind->most);
    const int64_t word_count = words ? g_strv_length(words) : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    do {
        if (words)
            g_string_append(text, words[draw(random, 0, word_count - 1)]);
        else
            g_string_append_len(text, (const char *)&(uint32_t){g_rand_int(random)}, sizeof(uint32_t));
    } while (text->len < size);
    column_set_bytes(column, row, text->str, size ? size : text->len);
}

static void fill_column(const Sample *self, Batch *batch, size_t index, size_t rows_before, GRand *random)
{
    const SampleColumn *kind = &self->columns[index % self->column_count];
    Column *column = &batch->columns[index];
    g_auto(GStrv) words = kind->words ? g_strsplit(kind->words, "|", -1) : NULL;
    for (size_t row = 0; row < batch->row_count; row++) {
        const int64_t steps = kind->step ? draw(random, 0, (kind->most - kind->least) / kind->step) * kind->step
                                         : (int64_t)(rows_before + row) / 4;
        const double real = (double)(kind->least + steps) / 100;
        if (draw(random, 0, 99) < self->null_percent)
            column_set_null(column, row);
        else if (column->stored == STORED_BYTES)
            set_bytes(column, row, kind, words, random);
        else if (column->stored == STORED_REAL)
            column->reals[row] = kind->type.id == TYPE_FLOAT ? (float)real : real;
        else
            column->integers[row] = kind->least + steps;
    }
}

void sample_fill(const Sample *self, Batch **out_batches, size_t count)
{
    g_autoptr(Schema) schema = schema_new();
    for (unsigned i = 0; i < self->column_count * self->copies; i++) {
        g_autofree char *name = g_strdup_printf("c%u", i);
        schema_add(schema, name, self->columns[i % self->column_count].type, "sample");
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < count; i++) {
        Batch *batch = out_batches[i] = batch_new(schema);
        batch->row_count = self->most_rows ? self->most_rows : batch->row_capacity;
        for (size_t index = 0; index < schema->count; index++)
            fill_column(self, batch, index, i * batch->row_count, random);
    }
}
