/* What `agent check` reads: a job file, a site file and Hadoop's XML. The first byte says which the sample is. */
#include "agent/job/load.h"
#include "agent/run/check.h"
#include "tests/fuzz/fuzz.h"

#define JOB "source: postgresql://h/d\ntable: t\ntarget-dir: out\nhive-table: d.t\n"
#define SITE "filesystem: {url: 'webhdfs://h:9870'}\nhive: {url: 'jdbc:hive2://h'}\nsources: {crm: 'mysql://h/d'}\n"
#define PROPERTY(name, value) "<property><name>" name "</name><value>" value "</value></property>\n"

void fuzz_seed(void)
{
    seed_from_tree("j", "{jobs,examples/*,tests/e2e/fixtures/record-1}/*.yaml", NULL);
    seed_from_tree("j", "{README,docs/*}.md", "^```yaml\n([^`]+)```");
    seed_from_tree("s", "examples/*/agent.yaml", NULL);
    seed_from_tree("s", "docs/{site,s3,yarn}.md", "^```yaml\n([^`]+)```");
    seed_add("j", 1, BYTES(JOB "text: &a {escape: '\\x01'}\n---\n<<: [&b {name: \"${A:-${today}}\"}, *b]\n" JOB));
    seed_add("j", 1,
             BYTES(JOB "timeout: 1h30m\nschedule: Mon..Fri *-*-1/2 02:30 UTC\ntext: {replace-delimiters: _}\n"));
    seed_add("s", 1, BYTES(SITE "time-zone: Asia/Tokyo\ndefaults: {mappers: 2, timeout: 1h, memory-limit: 64MB}\n"));
    static const char *const properties[] = {
        PROPERTY("fs.defaultFS", "hdfs://${n}") PROPERTY("n", "ns") PROPERTY("dfs.nameservices", "ns")
            PROPERTY("dfs.ha.namenodes.ns", "a,b") PROPERTY("dfs.namenode.http-address.ns.a", "h:1")
                PROPERTY("dfs.namenode.rpc-address.ns.b", "i:2") PROPERTY("dfs.http.policy", "HTTPS_ONLY"),
        PROPERTY("hive.server2.thrift.bind.host", "${env.H:-h}") PROPERTY("hive.server2.transport.mode", "http")
            PROPERTY("hive.server2.authentication", "KERBEROS") PROPERTY("fs.permissions.umask-mode", "u=rwx,g=r,o="),
        "<xi:include href='a'><xi:fallback><property name='a' value='b' final='true'/></xi:fallback></xi:include>",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        g_autofree char *xml = g_strconcat("<configuration>", properties[i], "</configuration>", NULL);
        seed_add("x", 1, xml, strlen(xml));
    }

    seed_from_tree("j" JOB, "docs/*.md", "`([a-z-]+: [^`\n]+)`");
    seed_from_tree("j" JOB, "agent/{job,run}/*.c", "hint: .*?'([a-z-]+: [^'%]+)'");
}

/* An include must not lead to this machine's files. */
static bool names_a_folder(Sample xml)
{
    g_autofree char *text = g_strndup(xml.data, xml.size);
    return strlen(text) < xml.size || g_regex_match_simple("href\\s*=\\s*(\"[^\"]*|'[^']*)[/&%]", text, G_REGEX_RAW, 0);
}

void fuzz_one(Sample sample)
{
    const uint8_t kind = sample_byte(&sample);
    if (kind == 'x' && names_a_folder(sample))
        return;
    const char *site_file = sample_save(kind == 's' ? sample : (Sample){SITE, kind == 'j' ? strlen(SITE) : 0}, "site");
    const char *job_file = sample_save(kind == 's' || kind == 'x' ? (Sample){BYTES(JOB)} : sample, "job.yaml");
    const HadoopOptions hadoop = {(char *[]){kind == 'x' ? (char *)sample_save(sample, "conf") : NULL, NULL}, NULL};

    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    g_autoptr(Site) site = site_load_with(site_file, NULL, &hadoop, problems);
    g_assert(!site == (problems->len > 0));
    if (!site)
        return;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free);
    jobs_load(job_file, site, NULL, jobs, problems);
    g_assert(jobs->len + problems->len > 0);
    for (unsigned i = 0; i < jobs->len; i++)
        check_job(jobs->pdata[i], site, problems);
}
