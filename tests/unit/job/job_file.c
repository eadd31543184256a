#include "agent/job/options.h"
#include "tests/unit/job/loading.h"

#include <unistd.h>

TestSuite(job_file, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static void expect_place(const Job *job, const char *key, const char *expected)
{
    g_autofree char *place = job_locate(job, key);
    cr_expect_str_eq(place, expected);
}

Test(job_file, binds_each_key_to_its_member)
{
    g_autoptr(Job) job = load_job("name: nightly\n"
                                  "source: {url: 'mysql://db/shop', username: me, password-env: PW}\n"
                                  "table: größe😀\n"
                                  "columns: [a, 'b, c', 010]\n"
                                  "where: \"a = '\\x85\\t\\\\\\\"'\"\n"
                                  "split-by: a + 1\n"
                                  "boundary-query: |\n  SELECT 1,\n    2 -- ends\n"
                                  "mappers: 1024\n"
                                  "warehouse-dir: >\n  landing\n"
                                  "append: true\n"
                                  "delete-target: false\n"
                                  "format: avro\n"
                                  "compression: deflate\n"
                                  "hive-table: db.t\n");
    cr_expect_str_eq(job->name, "nightly");
    cr_expect_str_eq(job->source->url, "mysql://db/shop");
    cr_expect_str_eq(job->source->login.username, "me");
    cr_expect_str_eq(job->source->login.password_env, "PW");
    cr_expect_str_eq(job->table, "größe😀");
    cr_assert_eq(job->columns_count, 3);
    cr_expect_str_eq(job->columns[1], "b, c");
    cr_expect_str_eq(job->columns[2], "010");
    cr_expect_str_eq(job->where, "a = '\xc2\x85\t\\\"'");
    cr_expect_str_eq(job->split_by, "a + 1");
    cr_expect_str_eq(job->boundary_query, "SELECT 1,\n  2 -- ends\n");
    cr_expect_eq(job->mappers, 1024);
    cr_expect_str_eq(job->warehouse_dir, "landing");
    cr_expect(job->append && !job->delete_target);
    cr_expect(job->format == FORMAT_AVRO && job->compression == CODEC_DEFLATE);
    cr_expect_str_eq(job->hive_table, "db.t");
    expect_place(job, "source.url", "job.yaml:2");
    expect_place(job, "mappers", "job.yaml:10");
    expect_place(job, "query", "job.yaml:1");
}

Test(job_file, leaves_other_keys_unset)
{
    g_autoptr(GPtrArray) jobs = load_jobs("jobs/crm.orders.yml", JOB, NULL, NULL);
    const Job *job = jobs->pdata[0];
    cr_expect_str_eq(job->name, "crm.orders");
    cr_expect_eq(job->mappers, 4);
    cr_expect(!job->query && !job->columns && !job->text && !job->append && !job->source->login.username);
    cr_expect(job->format == FORMAT_UNSET && job->compression == CODEC_UNSET);
}

Test(job_file, choices_are_in_the_order_of_their_enums)
{
    const char *const *formats = section_find(&job_section, "format")->choices;
    const char *const *codecs = section_find(&job_section, "compression")->choices;
    for (unsigned i = 0; formats[i]; i++)
        cr_expect_eq(format_from_name(formats[i]), i + 1, "%s", formats[i]);
    for (unsigned i = 0; codecs[i]; i++)
        cr_expect_eq(codec_from_name(codecs[i]), i + 1, "%s", codecs[i]);
}

Test(job_file, takes_other_spellings)
{
    g_autoptr(Job) job = load_job(JOB "Format: Parquet\nsplit_by: Id\nDelete Target: YES\nappend: no\nmappers: '2'\n"
                                      "columns: >\n  a, b c,\n  d\n");
    cr_expect(job->format == FORMAT_PARQUET && job->delete_target && !job->append && job->mappers == 2);
    cr_expect_str_eq(job->split_by, "Id");
    cr_assert_eq(job->columns_count, 3);
    cr_expect_str_eq(job->columns[1], "b c");
    cr_expect_str_eq(job->columns[2], "d");
}

Test(job_file, reads_each_document_and_skips_empty_ones)
{
    g_autoptr(GPtrArray) jobs =
        load_jobs("a.yaml", "---\n---\n" JOB "---\n# none\n---\nname: b\n" JOB "---\n", NULL, NULL);
    cr_assert_eq(jobs->len, 2);
    cr_expect_str_eq(((Job *)jobs->pdata[0])->name, "a");
    cr_expect_str_eq(((Job *)jobs->pdata[1])->name, "b");
    expect_place(jobs->pdata[1], "table", "a.yaml:11");
}

Test(job_file, own_keys_beat_merged_ones_and_earlier_merges_beat_later)
{
    g_autoptr(Job) job = load_job(SOURCE "<<: [{mappers: 2, table: no}, {mappers: 3, where: x}]\n"
                                         "table: &name orders\ntarget-dir: *name\n");
    cr_expect_eq(job->mappers, 2);
    cr_expect_str_eq(job->table, "orders");
    cr_expect_str_eq(job->where, "x");
    cr_expect_str_eq(job->target_dir, "orders");
    expect_place(job, "target-dir", "job.yaml:4");
}

Test(job_file, local_inputs_are_relative_to_the_file_that_names_them)
{
    static const struct {
        const char *url, *url_format, *file, *file_format;
    } cases[] = {
        {"sqlite:a.db", "sqlite:%s/jobs/a.db", "pw", "%s/jobs/pw"},
        {"jdbc:SQLite:../a b.db", "jdbc:SQLite:%s/jobs/../a b.db", "a:b", "%s/jobs/a:b"},
        {"sqlite:/a.db", "sqlite:/a.db", "/pw", "/pw"},
        {"odbc:Database=a.db", "odbc:Database=a.db", "webhdfs://nn/pw", "webhdfs://nn/pw"},
    };
    g_autofree char *here = g_get_current_dir();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("table: t\ntarget-dir: out\nsource:\n url: %s\n password-file: %s\n",
                                                cases[i].url, cases[i].file);
        g_autoptr(GPtrArray) jobs = load_jobs("jobs/a.yaml", text, NULL, NULL);
        const Job *job = jobs->pdata[0];
        g_autofree char *url = g_strdup_printf(cases[i].url_format, here);
        g_autofree char *file = g_strdup_printf(cases[i].file_format, here);
        cr_expect_str_eq(job->source->url, url);
        cr_expect_str_eq(job->source->login.password_file, file);
        cr_expect_str_eq(job->target_dir, "out");
    }
}

Test(job_file, expands_variables_after_parsing)
{
    static const char *const variables[] = {"A", "a", "BOTH", "given", "EMPTY", "", "YAML", "x\ntable: ${A} # '", NULL};
    static const char *const cases[][2] = {
        {"${A}${A}/${A}", "aa/a"},
        {"${BOTH} ${ONLY_ENV}", "given env"},
        {"${NO_SUCH:-d} ${EMPTY:-d} ${A:-d} <${EMPTY}${NO_SUCH:-}>", "d d a <>"},
        {"${NO_SUCH:-${A}/b} ${A:-${NO_SUCH}}", "a/b a"},
        {"$CONDITIONS $A $$ $1 {x} $", "$CONDITIONS $A $$ $1 {x} $"},
        {"$${A} $${", "${A} ${"},
        {"${YAML}", "x\ntable: ${A} # '"},
    };
    g_setenv("BOTH", "env", true);
    g_setenv("ONLY_ENV", "env", true);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(JOB "where: %s\n", cases[i][0]);
        g_autoptr(GPtrArray) jobs = load_jobs("a.yaml", text, NULL, variables);
        cr_expect_str_eq(((Job *)jobs->pdata[0])->where, cases[i][1]);
    }
}

Test(job_file, a_variable_can_hold_any_type)
{
    static const char *const variables[] = {"N", "7", "YES", "true", "LIST", "a,$${b},${c}", "DB", "crm", NULL};
    g_autoptr(Site) site = load_site("agent.yaml", "sources: {crm: 'mysql://db/crm'}");
    g_autoptr(GPtrArray) jobs =
        load_jobs("a.yaml", "source: ${DB}\ntable: t\ntarget-dir: o\nmappers: ${N}\nappend: ${YES}\ncolumns: ${LIST}\n",
                  site, variables);
    const Job *job = jobs->pdata[0];
    cr_expect(job->mappers == 7 && job->append);
    cr_expect_str_eq(job->source->url, "mysql://db/crm");
    cr_assert_eq(job->columns_count, 3);
    cr_expect_str_eq(job->columns[1], "$${b}");
    cr_expect_str_eq(job->columns[2], "${c}");
}
