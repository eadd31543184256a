#include "agent/cli/sqoop/class_files.h"
#include "agent/cli/sqoop/launch.h"
#include "agent/cli/sqoop/setup.h"
#include "agent/cli/sqoop/text_flags.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/job/problems.h"
#include "agent/run/codegen/java.h"
#include "agent/run/hive_definition.h"
#include "agent/storage/storage.h"

/* Takes no more than the draft's own checks, as the site need not name a Hive server. */
static Job *load_hive_job(const Flags *flags, const Draft *common, const Site *site, GError **error)
{
    g_autoptr(Draft) draft = node_copy(common);
    if (flags_get(flags, "query") && !flags_any(flags, "hive-table hcatalog-table"))
        draft_set(draft, "hive-table", "queryresult", "--query");
    else if (!translate_hive(flags, draft, error))
        return NULL;
    if (!draft_find(draft, "format"))
        draft_set(draft, "format", "text", "codegen");
    if (g_str_equal(draft_find(draft, "format")->text, "text") && !translate_text(flags, false, draft, error))
        return NULL;
    g_autoptr(GPtrArray) problems = errors_new();
    draft_set(draft, "name", "codegen", "codegen");
    Job *job = launch_settle(flags, draft, site, error) ? draft_load(draft, site, problems) : NULL;
    if (problems->len > 0)
        g_propagate_error(error, g_ptr_array_steal_index(problems, 0));
    return job;
}

static bool write_ddl(const Flags *flags, const Job *job, const Site *site, const Schema *source, GError **error)
{
    g_autoptr(Location) folder = job->target_dir ? location_open(job->target_dir, site, error) : NULL;
    g_autofree char *url = folder ? location_hadoop_url(folder, error) : NULL;
    g_autofree char *sql = url || !job->target_dir ? hive_definition_sql(job, site, source, url, error) : NULL;
    if (!sql)
        return false;
    g_autofree char *script = g_strconcat(sql, ";\n", NULL);
    g_autofree char *name = g_strconcat(job->hive_table, ".q", NULL);
    return class_files_write(flags, "outdir", g_strdelimit(name, "/", '_'), script, error);
}

static bool write_class(const Flags *flags, const Job *job, const Site *site, const Schema *source, const char *name,
                        GError **error)
{
    g_autoptr(RecordClass) record = record_class_of_source(job, source, error);
    if (!record || (flags_any(flags, INPUT_TEXT_FLAGS) && !text_flags_apply(flags, true, site, &record->input, error)))
        return false;
    g_autofree char *java = java_source(record, name);
    g_autofree char *folders = g_strdelimit(g_strdup(name), ".", '/');
    g_autofree char *file = g_strconcat(folders, ".java", NULL);
    return class_files_write(flags, "outdir", file, java, error) &&
           class_files_write_schemas(flags, record, job, name, error);
}

static bool codegen(const Flags *flags, GError **error)
{
    g_autofree char *name = record_class_name(flags);
    g_autoptr(Draft) common = draft_new("codegen");
    if (!flags_require(flags, "table query", error) ||
        !flags_exclude(flags, "class-name", "package-name", "put the package in --class-name", error) ||
        !java_check_class_name(name, error) || !translate_source(flags, common, error) ||
        !translate_selection(flags, common, error) || !translate_types(flags, common, error))
        return false;

    const bool for_hive = flags_any(flags, "hive-import hcatalog-table");
    g_autoptr(Draft) draft = node_copy(common);
    draft_set(draft, "format", "text", "codegen");
    g_auto(Setup) setup = {0};
    if ((!for_hive && !translate_text(flags, false, draft, error)) || !setup_connect(&setup, flags, draft, error))
        return false;
    g_autoptr(Job) hive_job = load_hive_job(flags, common, setup.site, error);
    g_autoptr(Schema) source = hive_job ? inquiry_describe(&setup.inquiry, setup.job, error) : NULL;
    return source && write_class(flags, for_hive ? hive_job : setup.job, setup.site, source, name, error) &&
           write_ddl(flags, hive_job, setup.site, source, error);
}

const Tool codegen_tool = {
    .name = "codegen",
    .summary = "Write a table's Java record class, Avro schema and Hive DDL",
    .groups = GROUP_COMMON | GROUP_CODEGEN | GROUP_OUT | GROUP_IN | GROUP_HIVE | GROUP_HCATALOG,
    .also = "table query",
    .takes_extra = true,
    .run = codegen,
};
