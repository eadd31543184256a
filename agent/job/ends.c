#include "agent/job/ends.h"

#include "agent/job/job.h"
#include "agent/job/rules.h"

static const char *const *const of_every =
    NAMES("name", "source", "mappers", "verify", "timeout", "memory-limit", "schedule");

static const char *const *const with_hbase =
    NAMES("hbase", "table", "query", "columns", "exclude-columns", "where", "split-by", "boundary-query", "table-hints",
          "relaxed-isolation", "split-when", "column-types", "types", "java-times", "unrepresentable", "incremental");

static const char *const *const of_datasets =
    NAMES("dataset", "dataset-type", "record-length", "code-page", "file-names");

static const char *const *const with_dataset =
    NAMES("target-dir", "warehouse-dir", "delete-target", "append", "partition", "format", "compression", "text",
          "record-name", "names", "hive-table", "hive-storage", "hive-properties", "hive-create-only", "hive-recreate",
          "schema-change", "min-rows", "replace-if-in", "replace-if-dropped", "replace-hive-delimiters");

/* Sqoop's flags set these whatever the job. They mean nothing here. */
static const char *const *const idle = NAMES("yarn", "partition-as-hive");

bool ends_take_default(const Node *job, const char *key)
{
    if (g_strv_contains(of_every, key))
        return true;
    if (node_get(job, "hbase"))
        return g_strv_contains(with_hbase, key);
    if (node_get(job, "dataset"))
        return g_strv_contains(of_datasets, key) || g_strv_contains(with_dataset, key);
    return !g_strv_contains(of_datasets, key) && !g_str_equal(key, "hbase");
}

void ends_check(const Node *job, Problems *problems)
{
    const char *end = node_get(job, "hbase") ? "hbase" : node_get(job, "dataset") ? "dataset" : NULL;
    for (unsigned i = 0; i < job->children->len; i++) {
        const Node *node = node_child(job, i);
        if (!rules_get_active(job, node->key) || ends_take_default(job, node->key))
            continue;
        if (g_strv_contains(idle, node->key) || (g_str_equal(node->key, "engine") && node->number == ENGINE_LOCAL))
            continue;
        if (end)
            problems_add(problems, node, "'%s' cannot go with '%s'\nhint: remove it", node->key, end);
        else
            problems_add(problems, node, "'%s' needs 'dataset'\nhint: add that, or remove this", node->key);
    }
    const Node *increment = rules_get_active(job, "incremental");
    if (increment && node_get(job, "hbase") && !node_get(increment, "state-dir"))
        problems_add(problems, increment,
                     "HBase has no folder to keep an increment's state in\nhint: add 'state-dir' under 'incremental'");
}
