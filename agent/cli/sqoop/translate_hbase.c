#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/translate.h"

bool translate_hbase(const Flags *flags, Draft *draft, GError **error)
{
    if (!flags_require(flags, "hbase-table", error) || !flags_require(flags, "column-family", error) ||
        !flags_exclude(flags, "hbase-table",
                       "hive-import hcatalog-table as-avrodatafile as-parquetfile as-sequencefile",
                       "an import goes either to HBase or to files", error))
        return false;
    const char *unused = flags_any(flags, "target-dir warehouse-dir delete-target-dir append compress");
    if (unused)
        log_warning("--%s has no effect with --hbase-table", unused);
    if (flags_get(flags, "hbase-bulkload"))
        log_warning("--hbase-bulkload has no effect: the same cells go through the REST server");
    translate_copy(flags, "hbase-url", draft, "hbase.url");
    translate_copy(flags, "hbase-table", draft, "hbase.table");
    translate_copy(flags, "column-family", draft, "hbase.column-family");
    translate_list(flags, flags_get(flags, "hbase-row-key") ? "hbase-row-key" : "split-by", draft, "hbase.row-key");
    if (flags_get(flags, "hbase-create-table"))
        draft_set(draft, "hbase.create", "true", "--hbase-create-table");
    const char *stores_key = flags_property(flags, "sqoop.hbase.add.row.key");
    if (stores_key && g_ascii_strcasecmp(stores_key, "true") == 0)
        draft_set(draft, "hbase.store-key", "true", "-D sqoop.hbase.add.row.key");
    if (flags_get(flags, "incremental"))
        draft_set(draft, "incremental.state-dir", "_sqoop", "--incremental");
    return true;
}
