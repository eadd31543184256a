#include "agent/run/rewrite/compact.h"

#include "agent/run/memory.h"
#include "agent/run/publish/steps.h"
#include "agent/run/rewrite/exact.h"
#include "agent/run/target_folder.h"
#include "formats/input.h"

#define GROUP_BYTES UINT64_C(1000000000)

/* Files of one folder that follow each other by name. The joined file takes the first one's name, and so its place. */
typedef struct {
    GPtrArray *files; /* Borrowed. */
    GPtrArray *copies;
} Group;

typedef struct {
    Rewriter rewriter;
    const Record *head;
    Report *report;
    GPtrArray *files; /* Folder by folder, and by name. */
    bool *may_join;
    GPtrArray *groups;
} Compaction;

static void group_free(void *group)
{
    Group *self = group;
    g_ptr_array_unref(self->files);
    g_clear_pointer(&self->copies, g_ptr_array_unref);
    g_free(self);
}

static void compaction_clear(Compaction *self)
{
    g_clear_pointer(&self->groups, g_ptr_array_unref);
    g_clear_pointer(&self->files, g_ptr_array_unref);
    g_free(self->may_join);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compaction, compaction_clear)

static int compare_files(const void *a, const void *b)
{
    const StagedFile *first = *(StagedFile *const *)a, *second = *(StagedFile *const *)b;
    const int by_folder = g_strcmp0(first->folder, second->folder);
    return by_folder ? by_folder : strcmp(first->final_name, second->final_name);
}

static bool has_name_of_layout(const StagedFile *file, const FileLayout *layout)
{
    return (layout->format == FORMAT_SEQUENCE || format_of_file(file->final_name) == layout->format) &&
           (layout->format != FORMAT_TEXT || codec_of_text_file(file->final_name) == layout->codec) &&
           g_str_has_suffix(file->final_name, format_get(layout->format)->extension(layout->codec));
}

static bool are_neighbours(const Compaction *self, unsigned first)
{
    const StagedFile *const *files = (const StagedFile *const *)self->files->pdata;
    return first + 1 < self->files->len && self->may_join[first] && self->may_join[first + 1] &&
           g_strcmp0(files[first]->folder, files[first + 1]->folder) == 0;
}

/* A file that no commit lists may be another program's. */
static bool vet_file(void *compaction, unsigned index, GError **error)
{
    const Compaction *self = compaction;
    const StagedFile *file = self->files->pdata[index];
    return !self->may_join[index] || file->checksum != 0 ||
           file_copies_exactly(&self->rewriter, file, &self->may_join[index], error);
}

static unsigned count_joinable(const Compaction *self)
{
    unsigned count = 0;
    for (unsigned i = 0; i < self->files->len; i++)
        count += self->may_join[i];
    return count;
}

static bool choose_files(Compaction *self, GError **error)
{
    const unsigned count = self->files->len;
    self->may_join = g_new(bool, count);
    for (unsigned i = 0; i < count; i++) {
        const StagedFile *file = self->files->pdata[i];
        self->may_join[i] = file->length < SMALL_FILE_BYTES && has_name_of_layout(file, &self->head->layout);
    }
    for (unsigned i = 0; i < count; i++)
        self->may_join[i] = are_neighbours(self, i) || (i > 0 && are_neighbours(self, i - 1));
    const unsigned candidates = count_joinable(self);
    if (self->head->totals.all_ours || candidates == 0)
        return true;
    if (!publisher_describe_files(self->rewriter.publisher, self->files, error) ||
        !run_steps_on(self->rewriter.threads, count, vet_file, self, error))
        return false;
    const unsigned left = candidates - count_joinable(self);
    if (left > 0)
        report_note(self->report, "%u small file%s of another program could not be copied exactly, and stayed", left,
                    left == 1 ? "" : "s");
    return true;
}

static uint64_t length_at(const Compaction *self, unsigned index)
{
    return ((const StagedFile *)self->files->pdata[index])->length;
}

static void form_groups(Compaction *self)
{
    self->groups = g_ptr_array_new_with_free_func(group_free);
    for (unsigned i = 0; i < self->files->len; i++) {
        if (!are_neighbours(self, i))
            continue;
        Group group = {.files = g_ptr_array_new()};
        g_ptr_array_add(group.files, self->files->pdata[i]);
        for (uint64_t bytes = length_at(self, i);
             are_neighbours(self, i) && bytes + length_at(self, i + 1) <= GROUP_BYTES; bytes += length_at(self, i))
            g_ptr_array_add(group.files, self->files->pdata[++i]);
        g_ptr_array_add(self->groups, g_memdup2(&group, sizeof group));
    }
}

static bool join_group(void *compaction, unsigned index, GError **error)
{
    const Compaction *self = compaction;
    Group *group = self->groups->pdata[index];
    group->copies = rewriter_copy(&self->rewriter, group->files, NULL, NULL, error);
    return group->copies != NULL;
}

/* A writer that is short of memory ends its files early, so a group may come out no better. */
static void put_in_record(const Compaction *self, Group *group)
{
    if (group->copies->len >= group->files->len)
        return;
    for (unsigned i = 0; i < group->files->len; i++)
        rewriter_supersede(&self->rewriter, group->files->pdata[i]);
    for (unsigned i = 0; i < group->copies->len; i++)
        ((StagedFile *)group->copies->pdata[i])->final_name =
            g_strdup(((const StagedFile *)group->files->pdata[i])->final_name);
    g_ptr_array_extend_and_steal(self->rewriter.record->files, g_steal_pointer(&group->copies));
}

static bool commit(const Compaction *self, GError **error)
{
    Publisher *publisher = self->rewriter.publisher;
    Record *record = self->rewriter.record;
    if (!rewriter_check_superseded(&self->rewriter, error) || !cancel_check(self->rewriter.cancel, error) ||
        !publisher_commit(publisher, record, error))
        return false;
    Report *report = self->report;
    report->published = true;
    report->files = record->files->len;
    report->joined = record->superseded->len;
    for (unsigned i = 0; i < record->files->len; i++) {
        report->rows += ((const StagedFile *)record->files->pdata[i])->rows;
        report->bytes += ((const StagedFile *)record->files->pdata[i])->length;
    }
    if (publisher_finish(publisher, error) && publisher_settle(publisher, error))
        return true;
    g_prefix_error(error, "the files are committed, and the next run will finish the rest: ");
    return false;
}

static bool compact(Compaction *self, GError **error)
{
    Rewriter *rewriter = &self->rewriter;
    const size_t memory = memory_for_rewriting(rewriter->job);
    g_ptr_array_sort(self->files, compare_files);
    rewriter_share_memory(rewriter, memory, self->files->len);
    if (!choose_files(self, error))
        return false;
    form_groups(self);
    if (self->groups->len == 0)
        return true;
    rewriter_share_memory(rewriter, memory, self->groups->len);
    if (!publisher_begin(rewriter->publisher, PUBLISH_APPEND, NULL, error) ||
        !run_steps_on(rewriter->threads, self->groups->len, join_group, self, error))
        return false;
    for (unsigned i = 0; i < self->groups->len; i++)
        put_in_record(self, self->groups->pdata[i]);
    return rewriter->record->files->len == 0 || commit(self, error);
}

/* A commit on top would hide either fault from the job's next run. */
static bool check_target(const TargetState *state, const char *url, GError **error)
{
    if (state->head_is_unsettled && state->head->kind != COMMIT_COMPACTION)
        return fail(error, ERROR_FATAL,
                    "the last run on '%s' stopped after its commit, and may still owe Hive a step\n"
                    "hint: run job '%s' first",
                    url, state->head->job);
    return !state->was_changed || fail(error, ERROR_FATAL,
                                       "something else has deleted or added files in '%s' since the last run\n"
                                       "hint: see what with 'agent verify', then run the job first",
                                       url);
}

/* The same columns, layout and jobs, with no row from the source. */
static Record *record_after(const Record *head, const Job *job)
{
    Record *record = record_new(job->name, head->schema, &head->layout);
    record->kind = COMMIT_COMPACTION;
    record->hive_table = g_strdup(head->hive_table);
    record->hive_table_is_ours = head->hive_table_is_ours;
    schema_unref(record->partitions);
    record->partitions = schema_ref(head->partitions);
    return record;
}

static bool compact_target(const Job *job, Publisher *publisher, Cancel *cancel, Report *report, GError **error)
{
    const TargetState *state = publisher_recover(publisher, error);
    if (!state)
        return false;
    if (!state->head) {
        report_note(report, "no run has published there yet");
        return true;
    }
    g_autoptr(Record) record = record_after(state->head, job);
    g_auto(Compaction) compaction = {
        .rewriter = {.job = job, .publisher = publisher, .record = record, .cancel = cancel},
        .head = state->head,
        .report = report,
        .files = publisher_list_files(publisher, error),
    };
    return compaction.files && check_target(state, report->target, error) &&
           (!state->head_is_unsettled || publisher_settle(publisher, error)) && compact(&compaction, error);
}

bool compact_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    if (job->hbase) {
        report->target = g_strdup(job->hbase->table);
        report_note(report, "HBase compacts its own files");
        return true;
    }
    g_autoptr(Location) location = target_locate(job, context->site, cancel, error);
    if (!location)
        return false;
    report->target = g_strdup(location->url);
    if (job->file_names == FILE_NAMES_MEMBERS) {
        report_note(report, "each file is named for its member, and stays apart");
        return true;
    }
    g_autoptr(Publisher) publisher = publisher_lock(location, error);
    if (!publisher)
        return false;
    const bool ok = compact_target(job, publisher, cancel, report, error);
    const GPtrArray *warnings = publisher_warnings(publisher);
    for (unsigned i = 0; i < warnings->len; i++)
        report_note(report, "%s", (const char *)warnings->pdata[i]);
    return ok;
}
