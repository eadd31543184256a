/* The new rows are copied first. Then their keys are held one slice at a time, mostly all in one, while the old rows of
 * that slice are copied unless they have one of them. */
#include "agent/run/overlay/overlay.h"

#include "agent/net/url.h"
#include "agent/run/destination.h"
#include "agent/run/file_series.h"
#include "agent/run/overlay/shape.h"
#include "agent/run/rewrite/merge_key.h"
#include "formats/batch_rows.h"
#include "formats/write_behind.h"

#define KEYS_PERCENT 40 /* Of the memory. */
#define WRITER_PERCENT 25

typedef struct {
    const Overlay *overlay;
    Cancel *cancel;
    Side new, old;
    Location *target;
    Publisher *publisher;
    Record *record;
    MergeKey *key;
    Writer *writer;
    uint64_t new_rows;
    KeySlice slice;
    BatchKeys keys;
    Batch *kept;
    uint32_t *kept_rows;
} Run;

static void run_clear(Run *self)
{
    g_clear_pointer(&self->writer, writer_free);
    g_clear_pointer(&self->publisher, publisher_free);
    g_clear_pointer(&self->target, location_free);
    g_clear_pointer(&self->key, merge_key_free);
    g_clear_pointer(&self->record, record_free);
    g_clear_pointer(&self->kept, batch_free);
    g_free(self->kept_rows);
    key_slice_clear(&self->slice);
    batch_keys_release(&self->keys);
    side_clear(&self->new);
    side_clear(&self->old);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static bool copy_new(void *run, const Batch *batch, GError **error)
{
    Run *self = run;
    self->new_rows += batch->row_count;
    return writer_write(self->writer, batch, error);
}

static bool add_keys(void *run, const Batch *batch, GError **error)
{
    Run *self = run;
    return key_slice_add(&self->slice, self->key, self->key->in_record, batch, &self->keys, error);
}

static bool fill_slice(void *run, KeySlice *slice, GError **error)
{
    Run *self = run;
    key_slice_restart(slice, self->new_rows, self->overlay->memory / 100 * KEYS_PERCENT);
    return side_visit(&self->new, self->record->schema, add_keys, self, self->cancel, error);
}

static bool copy_old(void *run, const Batch *batch, GError **error)
{
    Run *self = run;
    const Key *keys = batch_keys_take(&self->keys, batch, self->key->in_record, self->key->schema->count);
    size_t count = 0;
    for (uint32_t row = 0; row < batch->row_count; row++) {
        if (keys[row].size == 0)
            return merge_key_refuse(self->key, self->key->in_record, batch, row, NULL_KEY_FAULT, error);
        const uint64_t position = key_position(&keys[row]);
        if (position >= self->slice.start && position < self->slice.end &&
            !key_set_has(self->slice.keys, &self->keys, &keys[row]))
            self->kept_rows[count++] = row;
    }
    if (count == batch->row_count)
        return writer_write(self->writer, batch, error);
    batch_reset(self->kept);
    batch_append_rows(self->kept, batch, NULL, self->kept_rows, count);
    return count == 0 || writer_write(self->writer, self->kept, error);
}

static bool copy_rows(Run *self, GError **error)
{
    Schema *schema = self->record->schema;
    const char *name = self->old.record_name ? self->old.record_name : self->new.record_name;
    const WriterOptions options = {
        .layout = self->record->layout,
        .table_name = name && strrchr(name, '.') ? strrchr(name, '.') + 1 : name,
        .record_name = name,
        .memory = self->overlay->memory / 100 * WRITER_PERCENT,
    };
    self->writer = write_behind_new(
        file_series_new(0, NULL, schema, &options, self->publisher, self->cancel, self->record->files));
    self->kept = batch_new(schema);
    self->kept_rows = g_new(uint32_t, self->kept->row_capacity);
    if (!side_visit(&self->new, schema, copy_new, self, self->cancel, error))
        return false;
    while (self->slice.end < KEY_SPACE)
        if (!key_slice_advance_by(&self->slice, self->new_rows, fill_slice, self, error) ||
            !side_visit(&self->old, schema, copy_old, self, self->cancel, error))
            return false;
    if (!writer_commit(self->writer, error))
        return false;
    for (unsigned i = 0; i < self->record->files->len; i++)
        self->record->rows += ((const StagedFile *)self->record->files->pdata[i])->rows;
    return side_check_whole(&self->new, error) && side_check_whole(&self->old, error);
}

/* A name as the files spell it, or a position, stands for the source's name. */
static const char *key_column(const Schema *schema, const char *typed)
{
    guint64 position = 0;
    if (schema_find(schema, typed) >= 0)
        return typed;
    for (size_t i = 0; i < schema->count; i++)
        if (g_str_equal(schema->fields[i].name, typed))
            return schema->fields[i].source_name;
    return g_ascii_string_to_unsigned(typed, 10, 1, schema->count, &position, NULL)
               ? schema->fields[position - 1].source_name
               : NULL;
}

static bool find_key(Run *self, GError **error)
{
    const Schema *schema = self->record->schema;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (char *const *typed = self->overlay->key; *typed; typed++) {
        const char *name = key_column(schema, *typed);
        if (!name)
            return fail(error, ERROR_FATAL,
                        "the merge key '%s' is none of the %zu columns, of which the first is '%s'\n"
                        "hint: give its position from 1; or name text's columns with --columns, or by running codegen "
                        "with the --bindir that --jar-file is in",
                        *typed, schema->count, schema->fields[0].source_name);
        g_ptr_array_add(names, (char *)name);
    }
    self->key = merge_key_of_columns((char *const *)names->pdata, names->len, self->record, error);
    return self->key != NULL;
}

static bool check_outside(const Location *target, const Side *side, GError **error)
{
    return !path_is_inside(target->url, side->location->url) ||
           fail(error, ERROR_FATAL, "the target is inside '%s'\nhint: choose a folder beside it", side->location->url);
}

static bool begin(Run *self, Report *report, GError **error)
{
    report->target = g_strdup(self->target->url);
    if (!check_outside(self->target, &self->new, error) || !check_outside(self->target, &self->old, error))
        return false;
    self->publisher = (report_is_dry_run(report) ? publisher_look : publisher_lock)(self->target, error);
    if (!self->publisher || !publisher_recover(self->publisher, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (publisher_begin(self->publisher, PUBLISH_CREATE, NULL, &cause))
        return true;
    if (error_is(cause, ERROR_EXISTS)) {
        g_clear_error(&cause);
        fail(&cause, ERROR_EXISTS, "the target '%s' already exists\nhint: name a new folder", self->target->url);
    }
    if (report_is_dry_run(report))
        report_refuse(report, cause);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return report_is_dry_run(report);
}

bool overlay_run(const Overlay *overlay, const Site *site, Cancel *cancel, Report *report, GError **error)
{
    g_auto(Run) self = {.overlay = overlay, .cancel = cancel};
    if (!side_open(&self.new, overlay->new_folder, site, error) ||
        !side_open(&self.old, overlay->old_folder, site, error))
        return false;
    self.record = overlay_choose_shape(overlay, &self.new, &self.old, error);
    self.target = self.record && find_key(&self, error) ? location_open(overlay->target, site, error) : NULL;
    if (!self.target || !begin(&self, report, error) || !copy_rows(&self, error))
        return false;
    self.record->kind = COMMIT_MERGE;
    const bool is_dry = report_is_dry_run(report);
    if (!is_dry && !publisher_commit(self.publisher, self.record, error))
        return false;
    report_record(report, self.record);
    return is_dry ? report_check_refusals(report, error)
                  : publisher_finish(self.publisher, error) && publisher_settle(self.publisher, error);
}
