#include "agent/job/direction.h"

#include "agent/job/job.h"
#include "agent/job/rules.h"

static const char *const *const of_exports = NAMES("export-dir", "export-hive-table", "update-key", "update-mode",
                                                   "delete-where", "call", "staging-table", "clear-staging-table");

/* A site's defaults for these say what imports write, not what others wrote. */
static const char *const *const of_both_if_own = NAMES("format", "partition", "columns", "exclude-columns", "verify");

static const char *const *const of_both = NAMES("name", "source", "table", "mappers", "text", "min-rows", "timeout",
                                                "memory-limit", "schedule", "engine", "yarn");

bool direction_is_export(const Node *job)
{
    return node_get(job, "export-dir") || node_get(job, "export-hive-table");
}

bool direction_takes_default(const Node *job, const char *key)
{
    if (g_strv_contains(of_exports, key))
        return direction_is_export(job);
    return !direction_is_export(job) || g_strv_contains(of_both, key);
}

static void check_needs(const Node *job, const char *key, const char *needed, Problems *problems)
{
    const Node *node = rules_get_active(job, key);
    if (node && !node->inherited && !node_get(job, needed))
        problems_add(problems, node, "'%s' needs '%s'\nhint: add that, or remove this", key, needed);
}

void direction_check(const Node *job, Problems *problems)
{
    for (unsigned i = 0; i < job->children->len; i++) {
        const Node *node = node_child(job, i);
        if (!rules_get_active(job, node->key) || direction_takes_default(job, node->key) ||
            g_strv_contains(of_both_if_own, node->key))
            continue;
        if (direction_is_export(job))
            problems_add(problems, node, "'%s' is for imports, and this job is an export\nhint: remove it", node->key);
        else
            problems_add(problems, node,
                         "'%s' is for exports\nhint: add 'export-dir' or 'export-hive-table', or remove it", node->key);
    }
    if (!direction_is_export(job))
        return;
    check_needs(job, "update-mode", "update-key", problems);
    check_needs(job, "clear-staging-table", "staging-table", problems);
    const Node *engine = rules_get_active(job, "engine"), *staging = rules_get_active(job, "staging-table");
    if (staging && !staging->inherited && node_get(job, "update-key") && !(engine && engine->number == ENGINE_YARN))
        problems_add(problems, staging,
                     "'staging-table' cannot go with 'update-key'\nhint: keep one; an update needs no staging table, "
                     "except with 'engine: yarn'");
}
