#include "agent/cli/signals.h"
#include "agent/cli/sqoop/class_files.h"
#include "agent/cli/sqoop/launch.h"
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/setup.h"
#include "agent/cli/sqoop/text_flags.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/run/memory.h"
#include "agent/run/overlay/overlay.h"

#define LOGGER "tool.MergeTool"

static char **split_names(const char *list)
{
    return g_regex_split_simple("\\s*,\\s*", list, 0, 0);
}

static Schema *named_columns(const char *list)
{
    g_auto(GStrv) names = split_names(list);
    Schema *schema = schema_new();
    for (char **name = names; *name; name++)
        schema_add(schema, *name, (Type){.id = TYPE_STRING}, "");
    return schema;
}

static bool run_overlay(const Flags *flags, const Overlay *overlay, const Site *site, GError **error)
{
    g_autoptr(Report) report = report_new("merge");
    if (is_dry_run(flags))
        report_start_dry_run(report);
    const bool done = overlay_run(overlay, site, signals_watch(), report, error);
    log_findings(LOGGER, report);
    if (done && is_dry_run(flags))
        log_undone("write %" G_GUINT64_FORMAT " records to %s", report->rows, report->target);
    else if (done)
        log_line("INFO", LOGGER, "Merged %" G_GUINT64_FORMAT " records into %s", report->rows, report->target);
    return done;
}

static bool merge(const Flags *flags, GError **error)
{
    g_autoptr(Draft) draft = draft_new("merge");
    if (!flags_require(flags, "new-data", error) || !flags_require(flags, "onto", error) ||
        !flags_require(flags, "target-dir", error) || !flags_require(flags, "merge-key", error) ||
        !properties_check(flags, error))
        return false;
    g_auto(GStrv) key = split_names(flags_get(flags, "merge-key"));
    if (!*key)
        return fail(error, ERROR_FATAL, "--merge-key is empty\nhint: name the column that tells rows apart");
    g_autoptr(Site) site = launch_load_site(flags);
    g_autoptr(Job) job = site ? setup_load_job(flags, draft, site, error) : NULL;
    g_autofree char *class_file = class_files_find(flags);
    g_autoptr(RecordClass) class = job && class_file ? record_class_load(class_file, error) : NULL;
    if (!job || (class_file && !class))
        return false;

    const bool has_style = class && class->is_complete;
    TextStyle input = has_style ? class->input : text_style_default(false);
    TextStyle output = has_style ? class->layout.text : input;
    const bool sets_output = flags_any(flags, OUTPUT_TEXT_FLAGS);
    const bool sets_input = sets_output || flags_any(flags, INPUT_TEXT_FLAGS);
    if ((sets_output && !text_flags_apply(flags, false, site, &output, error)) ||
        (sets_input && !text_flags_apply(flags, true, site, &input, error)))
        return false;
    g_autoptr(Schema) columns = flags_get(flags, "columns") ? named_columns(flags_get(flags, "columns")) : NULL;
    const Overlay overlay = {
        .new_folder = flags_get(flags, "new-data"),
        .old_folder = flags_get(flags, "onto"),
        .target = flags_get(flags, "target-dir"),
        .key = key,
        .memory = memory_for_rewriting(job),
        .record_class = class,
        .columns = columns && columns->count > 0 ? columns : NULL,
        .input = sets_input ? &input : NULL,
        .output = sets_output ? &output : NULL,
    };
    return run_overlay(flags, &overlay, site, error);
}

const Tool merge_tool = {
    .name = "merge",
    .summary = "Write a folder with the rows of a newer one laid over those of an older",
    .groups = GROUP_OUT | GROUP_IN,
    .also = "target-dir merge-key class-name null-string null-non-string input-null-string input-null-non-string",
    .own_flags =
        (const FlagSpec[]){
            {.name = "new-data", .value = "DIR", .help = "The newer rows"},
            {.name = "onto", .value = "DIR", .help = "The older rows"},
            {.name = "jar-file", .value = "FILE", .help = "Need not exist: CLASS.avsc is looked for beside it"},
            {.name = "columns", .value = "A,B", .help = "Names the fields of text that another program wrote"},
            {0},
        },
    .run = merge,
};
