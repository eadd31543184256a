#include "agent/job/load.h"

#include "agent/job/bind.h"
#include "agent/job/check.h"
#include "agent/job/defaults.h"
#include "agent/job/direction.h"
#include "agent/job/document.h"
#include "agent/job/draft.h"
#include "agent/job/ends.h"
#include "agent/job/format_check.h"
#include "agent/job/rules.h"

#define MAX_JOBS 1000

static void check_name(const Node *job, GHashTable *names, Problems *problems)
{
    Node *name = rules_get_active(job, "name");
    const Node *first = name ? g_hash_table_lookup(names, name->text) : NULL;
    if (first)
        problems_add(problems, name,
                     "the job on line %u is also named '%s'\nhint: give each job of a file its own 'name'", first->line,
                     name->text);
    else if (name)
        g_hash_table_insert(names, name->text, name);
}

static Job *load_job(Checker *checker, Node *document, const Node *defaults, GHashTable *names)
{
    Problems *problems = &checker->problems;
    const unsigned earlier = problems->count;
    if (!check_document(checker, document, &job_section))
        return NULL;
    defaults_apply(document, defaults);
    rules_check_complete(document, &job_section, problems);
    direction_check(document, problems);
    ends_check(document, problems);
    format_check(document, problems);
    check_name(document, names, problems);
    if (problems->count > earlier)
        return NULL;
    Job *job = bind_job(document);
    if (!job)
        report_unbound(document, problems);
    return job;
}

void jobs_load(const char *path, const Site *site, GHashTable *variables, GPtrArray *jobs, GPtrArray *problems)
{
    const Node *settings = site ? site->settings : NULL;
    Checker checker = {.variables = {variables, site ? site->time_zone : NULL},
                       .sources = node_get(settings, "sources")};
    g_autoptr(GPtrArray) documents = documents_read(path, &checker.problems);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    if (documents->len == 0 && checker.problems.count == 0)
        problems_add(&checker.problems, &(Node){.file = path, .line = 1},
                     "the file holds no job\nhint: a job needs at least 'source', 'table' and 'target-dir'");
    if (documents->len > MAX_JOBS)
        problems_add(&checker.problems, documents->pdata[MAX_JOBS],
                     "the file holds more than %d jobs\nhint: split the file", MAX_JOBS);

    for (unsigned i = 0; documents->len <= MAX_JOBS && i < documents->len; i++) {
        Job *job = load_job(&checker, documents->pdata[i], node_get(settings, "defaults"), names);
        if (job)
            g_ptr_array_add(jobs, job);
    }
    problems_hand_over(&checker.problems, problems);
}

Job *site_source_job(const Site *site, const char *name)
{
    g_autoptr(Node) document = node_new(NODE_MAPPING, site->settings);
    if (name) {
        Node *source = node_add(document, "source", node_copy(node_get(node_get(site->settings, "sources"), name)));
        source->option = section_find(&job_section, "source");
    }
    defaults_apply(document, node_get(site->settings, "defaults"));
    return node_get(node_get(document, "source"), "url") ? bind_job(document) : NULL;
}

Job *draft_load(const Draft *self, const Site *site, GPtrArray *problems)
{
    const Node *settings = site ? site->settings : NULL;
    Checker checker = {.variables.time_zone = site ? site->time_zone : NULL, .sources = node_get(settings, "sources")};
    g_autoptr(Node) document = node_copy(self);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Job *job = load_job(&checker, document, node_get(settings, "defaults"), names);
    problems_hand_over(&checker.problems, problems);
    return job;
}
