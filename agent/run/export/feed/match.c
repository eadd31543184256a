#include "agent/run/export/feed/match.h"

#include "agent/run/column_names.h"
#include "formats/suggest.h"

/* From the closest likeness of two names to the loosest. */
typedef enum { IN_SOURCE, IN_FILE, ANY_CASE, AS_WE_RENAME, LETTERS_ONLY, LIKENESS_COUNT } Likeness;

static char *letters_of(const char *name)
{
    g_autofree char *plain = name_clean(name, NAMES_PLAIN_LOWER);
    g_auto(GStrv) words = g_strsplit(plain, "_", -1);
    return g_strjoinv("", words);
}

static GStrv spell(const Schema *schema, Likeness likeness, bool is_table)
{
    g_autoptr(Schema) renamed = schema_new();
    for (size_t i = 0; is_table && likeness == AS_WE_RENAME && i < schema->count; i++)
        schema_add_copy(renamed, &schema->fields[i]);
    column_names_assign(renamed, NAMES_PLAIN_LOWER);

    GStrv names = g_new0(char *, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        if (likeness == IN_SOURCE || likeness == IN_FILE)
            names[i] = g_strdup(likeness == IN_SOURCE || is_table ? field->source_name : field->name);
        else if (likeness == ANY_CASE)
            names[i] = g_utf8_casefold(field->source_name, -1);
        else if (likeness == AS_WE_RENAME)
            names[i] = g_ascii_strdown(is_table ? renamed->fields[i].name : field->name, -1);
        else
            names[i] = letters_of(field->source_name);
    }
    return names;
}

/* From each name that only one free field has to that field's slot in `names`; to NULL if several have it. */
static GHashTable *index_names(GStrv names, const bool *taken)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; names[i]; i++)
        if (!taken[i] && *names[i])
            g_hash_table_insert(index, names[i], g_hash_table_contains(index, names[i]) ? NULL : &names[i]);
    return index;
}

int *match_names(const Schema *found, const Schema *wanted)
{
    int *places = g_new(int, wanted->count + 1);
    memset(places, 0xff, wanted->count * sizeof *places);
    g_autofree bool *used = g_new0(bool, found->count + 1);
    g_autofree bool *filled = g_new0(bool, wanted->count + 1);
    size_t left = MIN(found->count, wanted->count);
    for (Likeness likeness = IN_SOURCE; likeness < LIKENESS_COUNT && left > 0; likeness++) {
        g_auto(GStrv) offered = spell(found, likeness, false);
        g_auto(GStrv) asked = spell(wanted, likeness, true);
        g_autoptr(GHashTable) offers = index_names(offered, used);
        g_autoptr(GHashTable) asks = index_names(asked, filled);
        for (size_t i = 0; i < wanted->count; i++) {
            char **offer = g_hash_table_lookup(offers, asked[i]);
            if (!offer || g_hash_table_lookup(asks, asked[i]) != &asked[i])
                continue;
            places[i] = (int)(offer - offered);
            filled[i] = used[places[i]] = true;
            left--;
        }
    }
    return places;
}

static bool is_used(const int *places, const Schema *wanted, size_t index)
{
    for (size_t i = 0; i < wanted->count; i++)
        if (places[i] == (int)index)
            return true;
    return false;
}

bool match_keeps_order(const int *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (places[i] >= 0 && places[i] != (int)i)
            return false;
    return true;
}

/* The key of the one partition that is read has the same value in every row, so the table need not have it. */
static bool is_left_out(const Job *job, const Schema *found, size_t index)
{
    g_autoptr(Schema) named = schema_new();
    for (unsigned i = 0; i < job->exclude_columns_count; i++)
        schema_add(named, job->exclude_columns[i], (Type){0}, NULL);
    for (unsigned i = 0; i < job->partition_count; i++)
        schema_add(named, job->partition[i].name, (Type){0}, NULL);
    g_autofree int *places = match_names(found, named);
    return is_used(places, named, index);
}

bool match_parameters_by_position(const Job *job, const Schema *found, const Schema *wanted, int *places)
{
    if (!job->call)
        return false;
    g_autofree int *in_order = g_new(int, found->count + 1);
    size_t count = 0, named = 0;
    for (size_t i = 0; i < found->count; i++)
        if (found->count == wanted->count || !is_left_out(job, found, i))
            in_order[count++] = (int)i;
    for (size_t i = 0; count == wanted->count && i < count; i++) {
        if (places[i] >= 0 && places[i] != in_order[i])
            return false;
        named += places[i] >= 0;
    }
    if (count != wanted->count || named == count)
        return false;
    memcpy(places, in_order, count * sizeof *places);
    return true;
}

static char *hint_at(const char *name, const Schema *schema)
{
    g_auto(GStrv) names = spell(schema, IN_SOURCE, true);
    const char *near = suggest_name(name, (const char *const *)names);
    return near ? g_strdup_printf("if it means '%s', rename one of them; else ", near) : g_strdup("");
}

bool match_check(const Job *job, const Schema *found, const Schema *wanted, const int *places, GError **error)
{
    size_t filled = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        filled += places[i] >= 0;
        if (places[i] >= 0 || job->columns_count == 0)
            continue;
        g_autofree char *hint = hint_at(wanted->fields[i].source_name, found);
        return fail(error, ERROR_FATAL, "it has no column '%s'\nhint: %stake it out of 'columns'",
                    wanted->fields[i].source_name, hint);
    }
    for (size_t i = 0; job->columns_count == 0 && filled < found->count && i < found->count; i++) {
        if (is_used(places, wanted, i) || is_left_out(job, found, i))
            continue;
        if (job->call)
            return fail(error, ERROR_FATAL,
                        "it has a column '%s' that no parameter is named after\n"
                        "hint: give the procedure one for each column, in their order, or use 'exclude-columns'",
                        found->fields[i].source_name);
        g_autofree char *hint = hint_at(found->fields[i].source_name, wanted);
        return fail(error, ERROR_FATAL,
                    "it has a column '%s' that the table lacks\nhint: %sadd it to the table, or to 'exclude-columns'",
                    found->fields[i].source_name, hint);
    }
    return filled > 0 || fail(error, ERROR_FATAL, "it has none of the table's columns\nhint: check 'table'");
}
