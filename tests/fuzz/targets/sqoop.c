/* Sqoop's flags, as far as --print-job takes them: words that spaces separate, an options file, or the text of
 * `sqoop job --show`. The first byte says which. A valid job's YAML must load too. */
#include "agent/cli/sqoop/show.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/job/load.h"
#include "agent/run/check.h"
#include "tests/fuzz/fuzz.h"

#define SOURCE " --connect jdbc:mysql://h/d --table t "

void fuzz_seed(void)
{
    seed_from_tree("w", "tests/e2e/fixtures/sqoop-runs.yaml", "run: (.*(\n {6}.*)*)");
    seed_from_tree("s", "tests/e2e/test_sqoop_jobs.py", "^SHOWN = r?\"\"\"((?s).*?)\"\"\"");
    seed_add("o", 1, BYTES("# A note\nimport\n--connect\n'jdbc:mysql://h/d'\n--table\nt\n--where\na = \\\n1\n"));
    seed_add("w", 1, BYTES("import" SOURCE "--connection-param-file p \0user = a\\u0062\n# A note\n"));
    static const char *const lines[] = {
        "import-mainframe --connect h:21 --dataset A.B --target-dir d --datasettype p",
        "import --table t --connect jdbc:mysql://u:a%20b@h/d?password=c%41",
        "import --table t --connect jdbc:sqlserver://h;password={a}}b};user=u",
        "import --table t --connect jdbc:oracle:thin:u/\"a@b\"@h:1521:s",
        "import" SOURCE "--hbase-table h --column-family f --hbase-row-key a,b",
        "import" SOURCE "--hcatalog-table h --hcatalog-partition-keys a,b --hcatalog-partition-values 1,2",
        "import" SOURCE
        "--hive-import --hive-partition-key a --hive-partition-value 1 --map-column-hive a=DECIMAL(9%2C2)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        seed_add("w", 1, lines[i], strlen(lines[i]));
    static const char *const heads[] = {"wimport" SOURCE "--", "wexport" SOURCE "--export-dir d --"};
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
        g_autoptr(GPtrArray) specs = flags_of_tool(i == 0 ? &import_tool : &export_tool);
        for (unsigned j = 0; j < specs->len; j++) {
            const FlagSpec *spec = specs->pdata[j];
            g_autofree char *flag = g_strconcat(spec->name, spec->value ? " 1" : "", NULL);
            seed_add(heads[i], strlen(heads[i]), flag, strlen(flag));
        }
    }
}

static Flags *parse(Sample *sample, GError **error)
{
    const uint8_t kind = sample_byte(sample);
    if (kind == 's')
        return show_parse(sample_save(*sample, "shown"), error);
    if (kind == 'o') {
        g_auto(GStrv) words =
            flags_expand_files((char *[]){"--options-file", (char *)sample_save(*sample, "options"), NULL}, error);
        return words ? flags_parse(words, error) : NULL;
    }
    g_autofree char *line = sample_text(sample, '\0');
    g_autoptr(GString) text = g_string_new(line);
    g_string_replace(text, "\n      ", " ", 0);
    g_string_replace(text, "{url}", "jdbc:postgresql://h/d", 0);
    g_auto(GStrv) words = g_strsplit(g_strchomp(text->str), " ", -1);
    return flags_parse(words, error);
}

/* launch_settle is left out, as it opens file systems. */
static void load(const Draft *draft, const Site *site)
{
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    g_autoptr(Job) job = draft_load(draft, site, problems);
    g_assert(!job == (problems->len > 0));
    if (job)
        check_job(job, site, problems);
    if (problems->len > 0)
        return;
    g_autofree char *yaml = draft_to_yaml(draft);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    jobs_load(sample_save((Sample){yaml, strlen(yaml)}, "job.yaml"), site, NULL, jobs, problems);
    if (jobs->len != 1)
        g_error("%s\n%s", yaml, problems->len > 0 ? ((const GError *)problems->pdata[0])->message : "");
}

void fuzz_one(Sample sample)
{
    static Site *site;
    if (!site)
        site = site_load(sample_save((Sample){BYTES("hive: {url: 'jdbc:hive2://h'}")}, "site"), NULL, NULL);

    GError *error = NULL;
    g_autoptr(Flags) flags = parse(&sample, &error);
    if (!check_outcome(flags != NULL, &error) || !flags->tool->translate)
        return;
    /* Whatever file is named, the rest of the sample is read. */
    if (flags_get(flags, "connection-param-file"))
        g_hash_table_insert(flags->values, "connection-param-file", g_strdup(sample_save(sample, "more")));
    g_autoptr(Draft) draft = draft_new(flags->tool->name);
    if (check_outcome(flags->tool->translate(flags, draft, &error), &error))
        load(draft, site);
}
