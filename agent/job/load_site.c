#include "agent/job/bind.h"
#include "agent/job/check.h"
#include "agent/job/document.h"
#include "agent/job/load.h"
#include "agent/job/rules.h"
#include "agent/job/site_discovery.h"

const char *site_find_file(const char *path)
{
    if (path)
        return path;
    /* A mistyped $AGENT_CONFIG is an error: passing it over would send the data somewhere else. */
    const char *named = g_getenv("AGENT_CONFIG");
    if (named && *named)
        return named;
    static const char *const usual[] = {"agent.yaml", "/etc/agent/agent.yaml"};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        if (g_file_test(usual[i], G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            return usual[i];
    }
    return NULL;
}

/* Keys above `time-zone` may use ${today}. A wrong zone is reported later, with the other mistakes. */
static char *peek_time_zone(const Node *site, Variables *variables)
{
    for (unsigned i = 0; site->kind == NODE_MAPPING && i < site->children->len; i++) {
        const Node *node = node_child(site, i);
        const Option *option = section_find(&site_section, node->key);
        if (option && option->kind == SCALAR_TIME_ZONE && node->kind == NODE_SCALAR)
            return variables_expand(variables, node->text, NULL);
    }
    return NULL;
}

static void check_site(Checker *checker, Node *document)
{
    if (!check_document(checker, document, &site_section))
        return;
    rules_check_complete(document, &site_section, &checker->problems);
    const Node *defaults = rules_get_active(document, "defaults");
    const Node *name = rules_get_active(defaults, "name");
    if (name)
        problems_add(&checker->problems, name, "'name' cannot have a default\nhint: name each job in its own file");
}

Site *site_load(const char *path, GHashTable *variables, GPtrArray *problems)
{
    return site_load_with(path, variables, NULL, problems);
}

Site *site_load_with(const char *path, GHashTable *variables, const HadoopOptions *given, GPtrArray *problems)
{
    path = site_find_file(path);
    Checker checker = {.variables.given = variables};
    g_autoptr(GPtrArray) documents = path ? documents_read(path, &checker.problems) : g_ptr_array_new();
    g_autoptr(Node) empty = node_new(NODE_MAPPING, &(Node){.file = path ? path : "agent.yaml"});
    Node *document = documents->len > 0 ? documents->pdata[0] : empty;
    g_autofree char *time_zone = peek_time_zone(document, &checker.variables);
    checker.variables.time_zone = time_zone;
    check_site(&checker, document);
    if (documents->len > 1)
        problems_add(&checker.problems, documents->pdata[1],
                     "a site file holds one YAML document\nhint: remove the '---' above this line");

    Site *site = checker.problems.count == 0 ? bind_site(document) : NULL;
    if (!site && checker.problems.count == 0)
        report_unbound(document, &checker.problems);
    problems_hand_over(&checker.problems, problems);
    GError *error = NULL;
    if (site && !site_discover(site, given, &error)) {
        g_ptr_array_add(problems, error);
        g_clear_pointer(&site, site_free);
    }
    if (site)
        site_start(site);
    return site;
}
