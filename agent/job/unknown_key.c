#include "agent/job/unknown_key.h"

#include "formats/suggest.h"

static const struct {
    const Section *section;
    const char *where;
} levels[] = {
    {&job_section, "at the top level of a job, or under the site file's 'defaults'"},
    {&source_section, "under 'source'"},
    {&text_section, "under 'text'"},
    {&site_section, "at the top level of the site file, which is given by --config"},
    {&filesystem_section, "under the site file's 'filesystem'"},
};

/* The option that has `name` as its key or as one of Sqoop's flags. */
static const Option *find_key_or_flag(const Section *section, const char *name)
{
    const Option *found = section_find(section, name);
    g_autofree char *standard = g_strdelimit(g_ascii_strdown(name, -1), "_ ", '-');
    for (const Option *option = section->options; !found && option->key; option++) {
        g_auto(GStrv) flags = g_strsplit(option->sqoop_flags ? option->sqoop_flags : "", " ", -1);
        for (char **flag = flags; *flag; flag++) {
            if (g_str_equal(*flag + strspn(*flag, "-"), standard))
                found = option;
        }
    }
    return found;
}

static const Option *find_nearest(const Section *section, const char *name)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const Option *option = section->options; option->key; option++)
        g_ptr_array_add(keys, (char *)option->key);
    g_ptr_array_add(keys, NULL);
    const char *nearest = suggest_name(name, (const char *const *)keys->pdata);
    /* "user" for "username", "delimiter" for "field-delimiter". */
    for (const Option *option = section->options; !nearest && strlen(name) >= 4 && option->key; option++) {
        if (g_str_has_prefix(option->key, name) || g_str_has_suffix(option->key, name))
            nearest = option->key;
    }
    return nearest ? section_find(section, nearest) : NULL;
}

/* The option of `section` that holds `inner`, or NULL. */
static const Option *find_holder(const Section *section, const Section *inner)
{
    for (const Option *option = section->options; option->key; option++) {
        if (option->section == inner)
            return option;
    }
    return NULL;
}

static const Option *find_meant(const Section *section, const char *name)
{
    const Option *option = find_key_or_flag(section, name);
    return option ? option : find_nearest(section, name);
}

static char *suggest(const char *name, const Section *section, const Option **out_meant)
{
    *out_meant = find_meant(section, name);
    if (*out_meant)
        return g_strdup_printf("did you mean '%s'?", (*out_meant)->key);
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        const Option *option = find_meant(levels[i].section, name);
        if (!option)
            continue;
        *out_meant = find_holder(section, levels[i].section);
        return section_find(levels[i].section, name)
                   ? g_strdup_printf("'%s' belongs %s", option->key, levels[i].where)
                   : g_strdup_printf("did you mean '%s', %s?", option->key, levels[i].where);
    }
    return g_strdup("'agent reference page' lists the keys");
}

const Option *unknown_key_report(const Node *entry, const Section *section, Problems *problems)
{
    if (problems_are_full(problems)) {
        problems_add(problems, entry, "unknown key");
        return NULL;
    }
    /* In "{password:secret}" the value is part of the key. */
    const size_t length = strcspn(entry->key, ":=\n");
    g_autofree char *cut = g_strndup(entry->key, MIN(length, 60));
    g_autofree char *typed = g_utf8_make_valid(cut, -1);
    const char *name = typed + strspn(typed, "-");

    if (g_regex_match_simple("^(password|passwd|pass|pwd)( |$)", name, G_REGEX_CASELESS, 0)) {
        problems_add(problems, entry,
                     "a password cannot be written in this file\nhint: beside 'url', use 'password-env' (a variable's "
                     "name), 'password-file' (a path) or 'password-command'");
        return NULL;
    }

    const Option *meant = NULL;
    g_autofree char *hint = suggest(name, section, &meant);
    const char *remedy = hint;
    if (entry->key[length])
        remedy = "write 'key: value', with a colon and a space";
    else if (strstr(typed, "\xc2\xa0"))
        remedy = "it has a no-break space; indent with plain ones";
    problems_add(problems, entry, "unknown key '%s'\nhint: %s", typed, remedy);
    return meant;
}
