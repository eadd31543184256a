#include "tests/unit/job/loading.h"

TestSuite(site_file, .init = enter_scratch_folder, .fini = leave_scratch_folder);

Test(site_file, binds_the_cluster)
{
    g_autoptr(Site) site =
        load_site("site.yaml", "filesystem: {url: ['webhdfs://a', 'webhdfs://b'], user: me}\n"
                               "hive:\n  username: you\n  url: jdbc:hive2://h\n  password-env: PW\n");
    cr_assert_eq(site->filesystem->urls_count, 2);
    cr_expect_str_eq(site->filesystem->urls[1], "webhdfs://b");
    cr_expect_str_eq(site->filesystem->user, "me");
    cr_expect_str_eq(site->hive->url, "jdbc:hive2://h");
    cr_expect_str_eq(site->hive->login.username, "you");
    cr_expect_str_eq(site->hive->login.password_env, "PW");
    g_autofree char *place = site_locate(site, "hive.url");
    cr_expect_str_eq(place, "site.yaml:4");
}

Test(site_file, a_url_stands_for_its_mapping)
{
    g_autoptr(Site) site = load_site("site.yaml", "filesystem: webhdfs://a\nsources:\ndefaults:\n");
    cr_assert_eq(site->filesystem->urls_count, 1);
    cr_expect_str_eq(site->filesystem->urls[0], "webhdfs://a");
    cr_expect_null(site->hive);
}

Test(site_file, a_named_source_keeps_the_folder_and_lines_of_the_site_file)
{
    g_autoptr(Site) site = load_site("etc/site.yaml", "defaults: {source: copy}\n"
                                                      "sources:\n"
                                                      "  crm: &crm {url: 'mysql://db/crm', password-file: pw}\n"
                                                      "  copy: {<<: *crm, url: 'sqlite:crm.db'}\n");
    g_autoptr(GPtrArray) jobs = load_jobs("jobs/a.yaml", "table: t\ntarget-dir: out\n", site, NULL);
    const Job *job = jobs->pdata[0];
    cr_expect(g_str_has_suffix(job->source->url, "/etc/crm.db"));
    cr_expect(g_str_has_suffix(job->source->login.password_file, "/etc/pw"));
    g_autofree char *place = job_locate(job, "source.url");
    cr_expect_str_eq(place, "etc/site.yaml:4");
}

Test(site_file, defaults_merge_key_by_key)
{
    g_autoptr(Job) job = load_job_at_site("defaults:\n  mappers: 8\n  where: a\n  source: {username: me}\n"
                                          "  text: {header: true, null-string: NA}\n",
                                          JOB "where: b\ntext: {header: false}\n");
    TextStyle style = text_style_default(false);
    job_apply_text_settings(job, &style);
    cr_expect_eq(job->mappers, 8);
    cr_expect_str_eq(job->where, "b");
    cr_expect_str_eq(job->source->login.username, "me");
    cr_expect_not(style.header);
    cr_expect_str_eq(style.null_string, "NA");
}

Test(site_file, own_keys_displace_conflicting_defaults)
{
    static const char site[] = "defaults: {delete-target: true, warehouse-dir: w, source: {password-env: PW}}";
    g_autoptr(Job) own = load_job_at_site(
        site, "source: {url: 'mysql://db/a', password-file: /pw}\ntable: t\ntarget-dir: out\nappend: true\n");
    cr_expect(own->append && !own->delete_target && !own->warehouse_dir && !own->source->login.password_env);

    g_autoptr(Job) query = load_job_at_site(site, SOURCE "query: q\nhive-table: t\nappend: false\n");
    cr_expect(query->delete_target && !query->warehouse_dir && query->source->login.password_env);

    g_autoptr(Job) off = load_job_at_site(site, JOB "delete-target: false\n");
    cr_expect_not(off->delete_target);
}

Test(site_file, a_default_login_is_not_sent_to_another_server)
{
    g_autoptr(Job) job =
        load_job_at_site("defaults: {source: {url: 'mysql://a/b', username: me, password-env: PW}}", JOB);
    cr_expect_str_eq(job->source->url, "mysql://db/shop");
    cr_expect(!job->source->login.username && !job->source->login.password_env);
}

Test(site_file, format_defaults_apply_where_they_fit)
{
    static const char site[] = "defaults: {format: parquet, compression: snappy, text: {header: true}}";
    g_autoptr(Job) parquet = load_job_at_site(site, JOB);
    cr_expect(parquet->format == FORMAT_PARQUET && parquet->compression == CODEC_SNAPPY && !parquet->text);

    g_autoptr(Job) named = load_job_at_site(site, JOB "format: text\n");
    cr_expect(named->format == FORMAT_TEXT && named->compression == CODEC_UNSET && named->text);

    g_autoptr(Job) implied = load_job_at_site(site, JOB "text: {field-delimiter: tab}\n");
    cr_expect(implied->format == FORMAT_TEXT && implied->compression == CODEC_UNSET);
}
