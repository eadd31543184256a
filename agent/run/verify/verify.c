#include "agent/run/verify/verify.h"

#include "agent/run/hbase/load.h"
#include "agent/run/partition/keys.h"
#include "agent/run/target_folder.h"
#include "agent/run/verify/files.h"
#include "agent/run/verify/source.h"

static bool conclude(GPtrArray *findings, const char *compared_with, const char *hint, Report *report, GError **error)
{
    if (findings->len == 0)
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < findings->len; i++)
        g_string_append_printf(list, "\n  %s", ((const Finding *)findings->pdata[i])->message);
    report->findings = g_ptr_array_ref(findings);
    return fail(error, ERROR_FATAL, "'%s' differs from %s:%s\nhint: %s", report->target, compared_with, list->str,
                hint);
}

/* The source has none of the keys that the job fixes, nor those that no record knows. */
static void keep_source_columns(Scan *scan, const Job *job)
{
    const Record *head = scan->listing->head;
    schema_unref(scan->schema);
    scan->schema = schema_new();
    for (size_t i = 0; i < head->schema->count; i++)
        schema_add_copy(scan->schema, &head->schema->fields[i]);
    for (size_t i = job->partition_count; i < head->partitions->count; i++)
        schema_add_copy(scan->schema, &head->partitions->fields[i]);
}

static bool verify_listing(const Job *job, const RunContext *context, const Listing *listing, Cancel *cancel,
                           Report *report, GError **error)
{
    const VerifyOptions *options = context->options;
    /* An incremental job has spread the source's rows over the partitions of all its runs. */
    g_autofree char *partition = job->incremental ? g_strdup("") : partition_fixed_folder(job, error);
    g_autoptr(Scan) scan = partition ? scan_new(listing, (TextHints){0}, error) : NULL;
    if (!scan)
        return false;
    if (options->with_source)
        keep_source_columns(scan, job);
    g_autoptr(Digest) digest = options->with_source ? digest_new(scan->schema->count, NULL) : NULL;
    g_autoptr(GPtrArray) findings = findings_new();
    const char *remedy = job->incremental     ? "restore the files, or load everything afresh with 'run --reload'"
                         : job->delete_target ? "run the job again"
                                              : "restore the files, or reload it with 'delete-target: true'";
    if (!verify_files(&(FileCheck){scan, job->mappers, cancel, digest, partition, findings, report}, error) ||
        !listing_check_unchanged(listing, error) || !conclude(findings, "what was published", remedy, report, error))
        return false;
    if (!options->with_source)
        return true;

    Pool *pool = sources_get(context->sources, job->source, cancel, error);
    const char *hint = job->append ? "this job appends, so the target may hold rows that the source no longer has"
                                   : "if the source has changed since the import, run the job again";
    return pool &&
           verify_source(&(SourceCheck){job, pool, cancel, listing->head, scan->schema, digest, findings, report},
                         error) &&
           conclude(findings, "the source", hint, report, error);
}

bool verify_job(const Job *job, const RunContext *context, Cancel *cancel, Report *report, GError **error)
{
    if (job->hbase)
        return hbase_verify_job(job, context, cancel, report, error);
    if (job->dataset && ((const VerifyOptions *)context->options)->with_source)
        return fail(error, ERROR_FATAL, "a dataset cannot be compared with its files\nhint: leave out --source");
    g_autoptr(Location) location = target_locate(job, context->site, cancel, error);
    if (!location)
        return false;
    report->target = g_strdup(location->url);
    g_autoptr(Listing) listing = listing_take(location, error);
    if (!listing)
        return false;
    if (!listing->head || !listing->is_folder)
        return fail(error, ERROR_FATAL, "'%s' has no commit record to verify it against\nhint: run the job first",
                    location->url);
    return verify_listing(job, context, listing, cancel, report, error);
}
