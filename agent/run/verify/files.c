#include "agent/run/verify/files.h"

#include "agent/hive/partition_names.h"
#include "agent/run/publish/steps.h"
#include "agent/run/verify/findings.h"
#include "agent/storage/source.h"
#include "formats/checksum.h"

#include <inttypes.h>

typedef struct {
    const DataFile *file;
    bool is_extra;
    bool is_changed;
    uint64_t rows;
    uint64_t checksum;
    GError *error;
} Outcome;

static void outcome_clear(void *outcome)
{
    g_clear_error(&((Outcome *)outcome)->error);
}

static bool decode(const FileCheck *self, Outcome *outcome, Digest *digest, GError **error)
{
    if (!cancel_check(self->cancel, error))
        return false;
    g_autoptr(Reader) reader = scan_open(self->scan, outcome->file, &outcome->checksum, error);
    g_autoptr(Batch) batch = batch_new(self->scan->schema);
    while (reader && cancel_check(self->cancel, error) && reader_read(reader, batch, error) &&
           batch_refuse_rejects(batch, outcome->rows, error)) {
        if (batch->row_count == 0)
            return true;
        outcome->rows += batch->row_count;
        if (digest)
            digest_add(digest, batch);
    }
    return false;
}

/* A read may also fail for want of permission, or of a server. */
static bool has_other_bytes(Storage *storage, const DataFile *file)
{
    g_autoptr(Checksum) checksum = checksum_new(storage_source_new(storage, file->path, file->entry.length));
    uint64_t value;
    return file->entry.length != file->recorded->length ||
           (checksum_finish(checksum, &value, NULL) && value != file->recorded->checksum);
}

static void check_file(const FileCheck *self, Outcome *outcome)
{
    static GMutex merging;
    const Record *head = self->scan->listing->head;
    /* The source's strings count with their delimiters replaced, and a folder's value still has them. */
    const TextStyle *style =
        head->partitions->count > 0 && layout_is_delimited(&head->layout) ? &head->layout.text : NULL;
    const bool is_compared = self->digest && partition_name_holds(self->partition, outcome->file->name);
    g_autoptr(Digest) digest = is_compared ? digest_new(self->digest->column_count, style) : NULL;
    if (!decode(self, outcome, digest, &outcome->error)) {
        outcome->is_changed = outcome->file->recorded && error_is(outcome->error, ERROR_FATAL) &&
                              has_other_bytes(self->scan->listing->location->storage, outcome->file);
    } else if (digest) {
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&merging);
        digest_merge(self->digest, digest);
    }
}

typedef struct {
    const FileCheck *check;
    GArray *outcomes;
} Checking;

/* A file's failure is its outcome, and stops no other file. */
static bool check_unless_extra(void *checking, unsigned index, G_GNUC_UNUSED GError **error)
{
    const Checking *self = checking;
    Outcome *outcome = &g_array_index(self->outcomes, Outcome, index);
    if (!outcome->is_extra)
        check_file(self->check, outcome);
    return true;
}

static unsigned count_unrecorded(const Listing *listing)
{
    unsigned count = 0;
    for (unsigned i = 0; i < listing->files->len; i++)
        count += !((const DataFile *)listing->files->pdata[i])->recorded;
    return count;
}

static GArray *check_each_file(const FileCheck *self)
{
    const Listing *listing = self->scan->listing;
    const unsigned unrecorded = count_unrecorded(listing);
    const bool records_list_all =
        listing->files->len - unrecorded + listing->missing->len >= listing->head->totals.files;
    if (unrecorded > 0 && !records_list_all)
        report_note(self->report, "no commit record lists %u of its files; they are held against the totals only",
                    unrecorded);

    GArray *outcomes = g_array_new(false, true, sizeof(Outcome));
    g_array_set_clear_func(outcomes, outcome_clear);
    g_array_set_size(outcomes, listing->files->len);
    for (unsigned i = 0; i < outcomes->len; i++) {
        Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        outcome->file = listing->files->pdata[i];
        outcome->is_extra = records_list_all && !outcome->file->recorded;
    }
    run_steps_on(self->threads, outcomes->len, check_unless_extra, &(Checking){self, outcomes}, NULL);
    return outcomes;
}

static void add_file_finding(GPtrArray *findings, const Outcome *outcome)
{
    const char *name = outcome->file->name;
    const char *cause = outcome->error ? outcome->error->message : NULL;
    if (outcome->is_extra)
        findings_add(findings, "extra", name, "'%s' is extra: no commit added it", name);
    else if (cause)
        findings_add(findings, outcome->is_changed ? "changed" : "unreadable", name, "'%s' %s: %.*s", name,
                     outcome->is_changed ? "has changed" : "is unreadable", (int)strcspn(cause, "\n"), cause);
}

static void check_total(GPtrArray *findings, const char *unit, uint64_t found, uint64_t recorded)
{
    if (found != recorded)
        findings_add(findings, "totals", NULL, "it has %" PRIu64 " %s, but its last commit left %" PRIu64, found, unit,
                     recorded);
}

static void check_totals(const FileCheck *self, uint64_t checksum)
{
    const Totals *totals = &self->scan->listing->head->totals;
    check_total(self->findings, "files", self->report->files, totals->files);
    check_total(self->findings, "bytes", self->report->bytes, totals->bytes);
    if (totals->all_ours)
        check_total(self->findings, "rows", self->report->rows, totals->rows);
    if (totals->all_ours && self->findings->len == 0 && checksum != totals->checksum)
        findings_add(self->findings, "totals", NULL, "its files' checksums do not add up to its last commit's");
}

bool verify_files(const FileCheck *self, GError **error)
{
    g_autoptr(GArray) outcomes = check_each_file(self);
    if (!cancel_check(self->cancel, error))
        return false;

    const GPtrArray *missing = self->scan->listing->missing;
    for (unsigned i = 0; i < missing->len; i++)
        findings_add(self->findings, "missing", missing->pdata[i], "'%s' is missing", (const char *)missing->pdata[i]);
    uint64_t checksum = 0;
    for (unsigned i = 0; i < outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        add_file_finding(self->findings, outcome);
        self->report->files++;
        self->report->bytes += outcome->file->entry.length;
        self->report->rows += outcome->rows;
        checksum += outcome->checksum;
    }
    /* A file that is named already would only be counted again. */
    if (self->findings->len == 0)
        check_totals(self, checksum);
    return true;
}
