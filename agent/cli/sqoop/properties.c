/* Hadoop's properties: each is honoured, or ignored with a warning if that cannot matter, or refused. */
#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/translate.h"
#include "agent/job/hadoop/conf.h"

typedef enum { HONOURED, OF_SITE, IGNORED, REFUSED } Verdict;

/* The first row that matches "NAME=VALUE", in any case, decides. */
static const struct {
    const char *pattern;
    Verdict verdict;
    const char *hint;
} rules[] = {
    {"agent\\.|fs\\.(defaultFS|default\\.name)=", HONOURED, NULL},
    {"fs\\.permissions\\.umask-mode=|dfs\\.(nameservices|ha\\.|namenode\\.(rpc|"
     "https?)-address)",
     OF_SITE, NULL},
    {"mapred(uce)?\\.output\\.(fileoutputformat\\.)?compress(ion)?(\\.codec)?=|avro\\.output\\.codec=|"
     "parquet\\.compression=",
     HONOURED, NULL},
    {"mapred(uce)?\\.job\\.(queue\\.?)?name=", HONOURED, NULL},
    {"sqoop\\.(avro|parquet)\\.logical_types\\.decimal\\.enable=|sqoop\\.hbase\\.add\\.row\\.key=", HONOURED, NULL},
    {"fs\\.s3a\\.(bucket\\.[^=]+\\.)?((access|secret)\\.key|session\\.token|endpoint(\\.region)?|path\\.style\\.access|"
     "connection\\.ssl\\.enabled|(server-side-)?encryption[.-](algorithm|key))=",
     OF_SITE, NULL},
    {"fs\\.s3a\\.(impl=|fast\\.upload|multipart\\.|threads\\.|buffer\\.dir|connection\\.maximum|"
     "aws\\.credentials\\.provider=[\\w.]*\\.(Simple|Temporary)AWSCredentialsProvider$)",
     IGNORED, NULL},
    {"hadoop\\.security\\.(authentication|credential\\.provider\\.path|credstore\\..*\\.password-file)=|"
     "ssl\\.client\\.truststore\\.(location|password)=|dfs\\.http\\.policy=",
     OF_SITE, NULL},
    /* These ask for what happens anyway. */
    {"org\\.apache\\.sqoop\\.splitter\\.allow_text_splitter=|sqoop\\.bigdecimal\\.format\\.string=true$|"
     "(user\\.timezone|oracle\\.sessionTimeZone)=(Etc/)?(UTC|GMT)$|file\\.encoding=UTF-?8$|"
     "mapreduce\\.fileoutputcommitter\\.marksuccessfuljobs=true$|mapreduce\\.output\\.basename=part$|"
     "sqoop\\.avro\\.decimal_padding\\.enable=",
     HONOURED, NULL},

    {"sqoop\\.bigdecimal\\.", REFUSED, "remove it: decimals are written with no exponent"},
    {".*(user\\.timezone|sessionTimeZone)", REFUSED, "remove it: times are written as stored, and instants in UTC"},
    {"mapreduce\\.(output\\.basename|fileoutputcommitter\\.marksuccessfuljobs|output\\.lazyoutputformat)", REFUSED,
     "remove it: files are named part-m-NNNNN, with _SUCCESS beside them"},
    {"-tokenCacheFile|mapreduce\\.job\\.credentials", REFUSED,
     "remove it, and log in with a Kerberos ticket or keytab"},
    {"fs\\.s3|fs\\.azure|fs\\.gs\\.|hadoop\\.(security|rpc\\.protection|ssl|proxy)|dfs\\.(encrypt|data\\.transfer|http)"
     "|"
     "(javax?|sun)\\.(net|security)\\.(?!egd)|ssl\\.|oracle\\.net\\.|[^=]*(kerberos|keytab)",
     REFUSED, "remove it, and say the same in the site file or the source's URL"},
    {"sqoop\\.(export\\.|metastore\\.|throwOnError|jobbase\\.|mysql\\.export\\.)|oraoop\\.(disabled|import\\.hint|"
     "chunk\\.|block\\.|timestamp\\.string=true)|parquet\\.(block|page|dictionary|enable\\.dictionary|memory)|"
     "avro\\.mapred\\.",
     IGNORED, NULL},
    {"(org\\.apache\\.)?sqoop\\.|oraoop\\.|parquet\\.|avro\\.|textinputformat\\.|[^=]*(encoding|separator)=", REFUSED,
     "remove it, if the rows and files are right without it; 'agent reference keys' lists what can be set"},
    {"", IGNORED, NULL},
};

static size_t find_rule(const Flags *flags, const char *name)
{
    g_autofree char *setting = g_strconcat(name, "=", flags_property(flags, name), NULL);
    size_t i = 0;
    while (!g_regex_match_simple(rules[i].pattern, setting, G_REGEX_CASELESS | G_REGEX_ANCHORED, 0))
        i++;
    return i;
}

/* Their names with commas between them, or NULL. */
static char *list_properties(const Flags *flags, Verdict verdict)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(flags->properties), (GCompareFunc)strcmp);
    GString *list = g_string_new(NULL);
    for (const GList *link = names; link; link = link->next)
        if (rules[find_rule(flags, link->data)].verdict == verdict)
            g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "", (const char *)link->data);
    return g_string_free(g_string_truncate(list, strcspn(list->str, "\r\n")), list->len == 0);
}

char *properties_of_site(const Flags *flags)
{
    return list_properties(flags, OF_SITE);
}

bool properties_check(const Flags *flags, GError **error)
{
    GHashTableIter next;
    g_hash_table_iter_init(&next, flags->properties);
    for (char *name; g_hash_table_iter_next(&next, (void **)&name, NULL);) {
        const size_t i = find_rule(flags, name);
        if (rules[i].verdict == REFUSED)
            return fail(error, ERROR_FATAL,
                        "%s%s is not supported, and to ignore it could change the data or weaken security\nhint: %s",
                        *name == '-' ? "" : "-D ", name, rules[i].hint);
    }
    g_autofree char *ignored = list_properties(flags, IGNORED);
    if (ignored)
        log_warning("ignoring settings that have no effect here: %s", ignored);
    return true;
}

/* A later one outranks an earlier. */
void translate_yarn(const Flags *flags, Draft *draft)
{
    static const char *const keys[][2] = {{"mapred.job.queue.name", "yarn.queue"},
                                          {"mapreduce.job.queuename", "yarn.queue"},
                                          {"mapred.job.name", "yarn.name"},
                                          {"mapreduce.job.name", "yarn.name"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = flags_property(flags, keys[i][0]);
        draft_set(draft, keys[i][1], value && *value ? value : NULL, keys[i][0]);
    }
    translate_copy(flags, "mapreduce-job-name", draft, "yarn.name");
}

/* Of a configuration file, the site takes what describes the cluster. These keys shape the job. */
bool flags_add_file_properties(Flags *flags, GError **error)
{
    static const char *const keys[] = {"sqoop.avro.logical_types.decimal.enable",
                                       "sqoop.bigdecimal.format.string",
                                       "mapreduce.output.fileoutputformat.compress",
                                       "mapreduce.output.fileoutputformat.compress.codec",
                                       "mapreduce.output.basename",
                                       "avro.output.codec",
                                       "oracle.sessionTimeZone"};
    g_autoptr(HadoopConf) conf = hadoop_conf_new();
    const char *folder = g_getenv("SQOOP_CONF_DIR");
    g_autofree char *own = folder ? g_build_filename(folder, "sqoop-site.xml", NULL) : NULL;
    if (own && g_file_test(own, G_FILE_TEST_EXISTS) && !hadoop_conf_add_file(conf, own, NULL, error))
        return false;
    for (unsigned i = 0; i < flags->conf_files->len; i++)
        if (!hadoop_conf_add_file(conf, flags->conf_files->pdata[i], NULL, error))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        char *value = g_hash_table_contains(flags->properties, keys[i]) ? NULL : hadoop_conf_get(conf, keys[i]);
        if (value)
            g_hash_table_insert(flags->properties, g_strdup(keys[i]), value);
    }
    return true;
}
