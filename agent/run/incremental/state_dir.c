/* The folder is a target with no data files. Its commits go in turn to two slots, each a job of its own, so that the
 * state in force stays whole while the next is announced. To confirm a commit is to settle it. */
#include "agent/run/incremental/state_dir.h"

#include "agent/net/url.h"
#include "agent/run/incremental/state.h"
#include "agent/run/publish/steps.h"
#include "agent/run/status/target_status.h"

#include <inttypes.h>

#define TARGET_KEY "target"

static const char *const slots[] = {"even", "odd"};

struct StateDir {
    const Job *job;
    const Site *site;
    Report *report;
    Location *folder;
    Publisher *publisher;
    const TargetState *state;
    const char *slot; /* In force. */
    bool awaits_confirmation;
};

static const char *other_slot(const char *slot)
{
    return slots[g_str_equal(slot, slots[0])];
}

static const JobState *state_in(const Record *record, const char *job)
{
    return record ? g_hash_table_lookup(record->states, job) : NULL;
}

static Publisher *take(const StateDir *self, const Location *folder, GError **error)
{
    return (report_is_dry_run(self->report) ? publisher_look : publisher_lock)(folder, error);
}

static bool settle(const StateDir *self, Publisher *publisher, GError **error)
{
    return report_is_dry_run(self->report) || publisher_settle(publisher, error);
}

char *state_dir_folder_name(const char *job)
{
    g_autofree char *name = g_uri_escape_string(job, NULL, true);
    return g_strconcat(name, ".state", NULL);
}

static Location *locate(const Job *job, const Site *site, GError **error)
{
    g_autofree char *folder = state_dir_folder_name(job->name);
    g_autofree char *path = g_build_path("/", job->incremental->state_dir, folder, NULL);
    return location_open(path, site, error);
}

bool state_dir_last_commit(const Job *job, const Site *site, Record **out_record, GError **error)
{
    g_autoptr(Location) folder = locate(job, site, error);
    g_autoptr(Record) newest = NULL;
    uint64_t newest_run = 0;
    for (size_t i = 0; folder && i < G_N_ELEMENTS(slots); i++) {
        g_auto(TargetStatus) status = {0};
        if (!target_status_read(&status, folder, slots[i], error))
            return false;
        const JobState *state = status.is_unsettled ? NULL : state_in(status.last_commit, slots[i]);
        if (state && increment_state_run(state->values) > newest_run) {
            newest_run = increment_state_run(state->values);
            g_clear_pointer(&newest, record_free);
            newest = g_steal_pointer(&status.last_commit);
        }
    }
    *out_record = g_steal_pointer(&newest);
    return folder != NULL;
}

StateDir *state_dir_open(const Job *job, const Site *site, Report *report, GError **error)
{
    g_autoptr(StateDir) self = g_new(StateDir, 1);
    *self = (StateDir){job, site, report, .folder = locate(job, site, error)};
    self->publisher = self->folder ? take(self, self->folder, error) : NULL;
    self->state = self->publisher ? publisher_recover(self->publisher, error) : NULL;
    if (!self->state)
        return NULL;
    const Record *head = self->state->head;
    if (self->state->data_file ||
        (head && !(g_str_equal(other_slot(other_slot(head->job)), head->job) && state_in(head, head->job)))) {
        fail(error, ERROR_FATAL, "%s holds something else than a job's state\nhint: choose another 'state-dir'",
             self->folder->url);
        return NULL;
    }
    self->slot = head ? head->job : slots[1];
    return publisher_begin(self->publisher, PUBLISH_APPEND, NULL, error) ? g_steal_pointer(&self) : NULL;
}

typedef enum { ROWS_UNKNOWN, ROWS_ABSENT, ROWS_IN_PART, ROWS_DELIVERED } Fate;

/* Files that our own compaction has joined leave the totals right. */
static Fate find_files(Publisher *publisher, const TargetState *state, const Record *commit, GError **error)
{
    g_autoptr(GPtrArray) files = publisher_list_files(publisher, error);
    if (!files)
        return ROWS_UNKNOWN;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < files->len; i++)
        g_hash_table_add(names, ((StagedFile *)files->pdata[i])->final_name);
    unsigned found = 0;
    for (unsigned i = 0; i < commit->files->len; i++)
        found += g_hash_table_contains(names, ((StagedFile *)commit->files->pdata[i])->final_name);
    if (found == commit->files->len || !state->was_changed)
        return ROWS_DELIVERED;
    return files->len == 0 ? ROWS_ABSENT : ROWS_IN_PART;
}

/* It reads the history anew: only after the recovery is it certain that the run cannot commit any more. */
static Fate ask_target(const StateDir *self, const Location *target, Publisher *publisher, const TargetState *state,
                       GError **error)
{
    g_auto(TargetStatus) status = {0};
    if (!target_status_read(&status, target, self->job->name, error))
        return ROWS_UNKNOWN;
    const JobState *committed = state_in(status.last_commit, self->job->name);
    json_auto_t *announced = json_copy(state_dir_state(self)->values);
    json_object_del(announced, TARGET_KEY);
    if (!committed || !json_equal(committed->values, announced))
        return ROWS_ABSENT;
    /* A dry run has not moved the files into view. */
    if (report_is_dry_run(self->report))
        return ROWS_DELIVERED;
    return find_files(publisher, state, status.last_commit, error);
}

static Fate ask_earlier_target(const StateDir *self, const char *url, GError **error)
{
    g_autoptr(Location) target = location_open(url, self->site, error);
    g_autoptr(Publisher) publisher = target ? take(self, target, error) : NULL;
    const TargetState *state = publisher ? publisher_recover(publisher, error) : NULL;
    const Fate fate = state ? ask_target(self, target, publisher, state, error) : ROWS_UNKNOWN;
    if (fate != ROWS_DELIVERED || !state->head_is_unsettled || !g_str_equal(state->head->job, self->job->name))
        return fate;
    if (self->job->hive_table)
        fail(error, ERROR_FATAL, "Hive may still lack them\nhint: run the job once more with that target");
    return !self->job->hive_table && settle(self, publisher, error) ? fate : ROWS_UNKNOWN;
}

bool state_dir_resolve(StateDir *self, const Location *target, Publisher *publisher, const TargetState *state,
                       bool accept_gaps, GError **error)
{
    if (path_is_inside(self->folder->url, target->url))
        return fail(error, ERROR_FATAL, "state-dir is inside the target %s\nhint: choose a folder outside it",
                    target->url);
    if (!self->state->head_is_unsettled)
        return true;
    const uint64_t rows = self->state->head->rows;
    const char *url = json_string_value(json_object_get(state_dir_state(self)->values, TARGET_KEY));
    url = url ? url : target->url;
    const Fate fate = g_str_equal(url, target->url) ? ask_target(self, target, publisher, state, error)
                                                    : ask_earlier_target(self, url, error);
    if (fate == ROWS_IN_PART && !accept_gaps)
        fail(error, ERROR_FATAL,
             "files of theirs have been deleted since\nhint: delete the other data files there too, and the rows are "
             "delivered again; or go on without them with 'run --accept-gaps'");
    if (fate == ROWS_UNKNOWN || (fate == ROWS_IN_PART && !accept_gaps)) {
        g_prefix_error(error, "an earlier run stopped while it published %" PRIu64 " rows in %s: ", rows, url);
        return false;
    }
    if (rows > 0)
        report_note(self->report, "an earlier run stopped while it published %" PRIu64 " rows in %s; %s", rows, url,
                    fate == ROWS_ABSENT ? "they are not there, and do not count as delivered"
                                        : "they are there, and are not delivered again");
    if (fate == ROWS_ABSENT)
        self->slot = other_slot(self->slot);
    self->awaits_confirmation = fate != ROWS_ABSENT;
    return true;
}

uint64_t state_dir_last_run(const StateDir *self)
{
    const Record *head = self->state->head;
    return head ? increment_state_run(state_in(head, head->job)->values) : 0;
}

const JobState *state_dir_state(const StateDir *self)
{
    return state_in(self->state->head, self->slot);
}

GBytes *state_dir_read_attachment(StateDir *self, GError **error)
{
    return publisher_read_attachment(self->publisher, self->slot, error);
}

bool state_dir_announce(StateDir *self, const Location *target, const Record *record, GError **error)
{
    g_autoptr(Record) copy = record_new(other_slot(self->slot), record->schema, &record->layout);
    copy->rows = record->rows;
    copy->watermark = g_strdup(record->watermark);
    copy->state = job_state_new(json_copy(record->state->values), NULL);
    json_object_set_new(copy->state->values, TARGET_KEY, json_string(target->url));
    if (record->state->attachment)
        job_state_attach(copy->state, record->state->attachment->rows, g_bytes_ref(record->state->content));
    self->awaits_confirmation =
        publisher_commit(self->publisher, copy, error) && publisher_finish(self->publisher, error);
    if (self->awaits_confirmation)
        return true;
    g_prefix_error(error, "cannot keep the state in %s, so nothing was published: ", self->folder->url);
    return false;
}

bool state_dir_confirm(StateDir *self, GError **error)
{
    return !self->awaits_confirmation || settle(self, self->publisher, error);
}

void state_dir_free(StateDir *self)
{
    g_clear_pointer(&self->publisher, publisher_free);
    g_clear_pointer(&self->folder, location_free);
    g_free(self);
}
