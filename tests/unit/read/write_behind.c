#include "formats/write_behind.h"

#include "formats/batch_rows.h"
#include "tests/unit/helpers.h"
#include "tests/unit/rows.h"

#include <criterion/criterion.h>

#define TYPES "int string decimal(38,0)"

/* Row `n` has `n` in each column, or NULL. */
static Batch *numbered(const uint32_t *numbers, size_t count)
{
    Batch *batch = batch_of_types(TYPES);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = g_strdup_printf("%u", numbers[i]);
        batch_add_row(batch, (const char *[]){numbers[i] % 3 ? text : NULL, numbers[i] % 5 ? text : NULL, text});
    }
    return batch;
}

static WriterOptions as_text(void)
{
    return (WriterOptions){.layout = {.format = FORMAT_TEXT, .codec = CODEC_NONE, .text = text_style_default(false)}};
}

Test(batch_rows, copies_rows_alike_in_ranges_and_one_by_one)
{
    const WriterOptions options = as_text();
    uint32_t rows[500];
    for (uint32_t i = 0; i < G_N_ELEMENTS(rows); i++)
        rows[i] = i;
    g_autoptr(Batch) all = numbered(rows, G_N_ELEMENTS(rows));
    for (uint32_t dropped = 2; dropped < 200; dropped += 7) {
        size_t count = 0;
        for (uint32_t i = 0; i < G_N_ELEMENTS(rows); i++)
            if (i % dropped != 0)
                rows[count++] = i;
        g_autoptr(Batch) wanted = numbered(rows, count);
        g_autoptr(Batch) copy = batch_of_types(TYPES);
        batch_append_rows(copy, all, NULL, rows, count);
        g_autoptr(GString) ours = file_of_batch(copy, 1, &options, NULL);
        g_autoptr(GString) theirs = file_of_batch(wanted, 1, &options, NULL);
        cr_assert_str_eq(ours->str, theirs->str, "without each row %u", dropped);
        for (size_t i = 0; i < all->schema->count; i++)
            cr_assert_eq(copy->columns[i].null_count, wanted->columns[i].null_count);
    }
}

typedef struct {
    Writer base;
    int64_t next, failing;
    bool committed;
} Counter;

static bool counter_write(Writer *writer, const Batch *batch, GError **error)
{
    Counter *self = (Counter *)writer;
    cr_assert_eq(batch->columns[0].integers[0], self->next);
    cr_assert_eq(batch->rejects->len, self->next % 10 == 5);
    return self->next++ != self->failing || fail(error, ERROR_FATAL, "the disk is full");
}

static bool counter_commit(Writer *writer, G_GNUC_UNUSED GError **error)
{
    return ((Counter *)writer)->committed = true;
}

static void counter_destroy(G_GNUC_UNUSED Writer *writer)
{
}

Test(write_behind, keeps_order_and_rejects_and_commits_nothing_after_an_error)
{
    enum { BATCHES = 30 };
    static const WriterDriver driver = {counter_write, counter_commit, counter_destroy};
    for (int64_t failing = 0; failing <= BATCHES; failing++) {
        Counter counter = {{.driver = &driver}, .failing = failing};
        g_autoptr(Writer) writer = write_behind_new(&counter.base);
        g_autoptr(Batch) batch = batch_of_types("int int");
        g_autoptr(GError) error = NULL;
        bool ok = true;
        for (int64_t i = 0; ok && i < BATCHES; i++) {
            batch_reset(batch);
            batch->columns[0].integers[0] = i;
            batch->row_count = 1;
            if (i % 10 == 5)
                batch_reject(batch, 1, 0, "x", 1);
            ok = writer_write(writer, batch, &error);
        }
        if (!ok || !writer_commit(writer, &error))
            expect_error(error, ERROR_FATAL, "the disk is full");
        cr_assert_eq(counter.committed, failing == BATCHES);
        cr_assert_eq(counter.next, MIN(failing + 1, BATCHES));
    }
}
