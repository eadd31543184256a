#include "agent/database/sql/table.h"

#include "agent/database/dialect.h"
#include "formats/suggest.h"

#include <string.h>

#define MAX_NAMES_IN_HINT 12

char *schema_database(const char *schema)
{
    const char *end = schema ? strchr(schema, DATABASE_END) : NULL;
    return end ? g_strndup(schema, end - schema) : NULL;
}

const char *schema_own_name(const char *schema)
{
    const char *end = strchr(schema, DATABASE_END);
    return end ? end + 1 : schema;
}

Table *table_new(const Dialect *dialect, const char *schema, const char *name)
{
    GString *sql = g_string_new(NULL);
    g_autofree char *database = schema_database(schema);
    if (database) {
        dialect->append_identifier(sql, database);
        g_string_append_c(sql, '.');
    }
    if (schema) {
        if (*schema_own_name(schema))
            dialect->append_identifier(sql, schema_own_name(schema));
        g_string_append_c(sql, '.');
    }
    dialect->append_identifier(sql, name);

    Table *self = g_new(Table, 1);
    *self = (Table){
        .schema = g_strdup(schema),
        .name = g_strdup(name),
        .sql = g_string_free(sql, false),
        .columns = names_new(),
        .hidden = names_new(),
        .primary_key = names_new(),
        .address = names_new(),
    };
    return self;
}

void table_free(Table *self)
{
    g_free(self->schema);
    g_free(self->name);
    g_free(self->sql);
    g_free(self->row_number);
    g_ptr_array_unref(self->columns);
    g_ptr_array_unref(self->hidden);
    g_ptr_array_unref(self->primary_key);
    g_ptr_array_unref(self->address);
    g_free(self);
}

void table_add_columns(Table *self, const Rows *rows)
{
    for (size_t row = 0; row < rows->count; row++)
        if (rows_get(rows, row, 0))
            g_ptr_array_add(self->columns, g_strdup(rows_get(rows, row, 0)));
    for (unsigned place = 1; place == self->primary_key->len + 1; place++)
        for (size_t row = 0; row < rows->count; row++)
            if (rows_number(rows, row, 1) == place)
                g_ptr_array_add(self->primary_key, g_strdup(rows_get(rows, row, 0)));
}

/* What is not wholly in quotes is taken letter for letter, up to the next dot. */
static char *take_part(const char **at)
{
    const char *end = NULL;
    g_autofree char *quoted = unquote_name(*at, &end);
    if (quoted && (*end == '.' || !*end)) {
        *at = end;
        return g_steal_pointer(&quoted);
    }
    const char *start = *at;
    *at += strcspn(start, ".");
    return g_strstrip(g_strndup(start, *at - start));
}

bool table_parse_name(const char *text, char **out_schema, char **out_name, GError **error)
{
    const char *at = text;
    g_autofree char *schema = NULL;
    g_autofree char *name = take_part(&at);
    if (*at == '.') {
        at++;
        schema = name;
        name = take_part(&at);
    }
    if (*at == '.' && schema && *schema) {
        at++;
        g_autofree char *database = schema;
        g_autofree char *middle = name;
        schema = g_strdup_printf("%s%c%s", database, DATABASE_END, middle);
        name = take_part(&at);
    }
    if (*at || !*name || (schema && !*schema))
        return fail(error, ERROR_FATAL,
                    "'%s' is not a table's name\n"
                    "hint: write NAME or SCHEMA.NAME, with a part that holds a dot in double quotes",
                    text);
    *out_schema = g_steal_pointer(&schema);
    *out_name = g_steal_pointer(&name);
    return true;
}

static bool equal_but_for_case(const char *a, const char *b)
{
    g_autofree char *folded_a = g_utf8_casefold(a, -1);
    g_autofree char *folded_b = g_utf8_casefold(b, -1);
    return g_str_equal(folded_a, folded_b);
}

static int find_name(const char *name, const char *const *names)
{
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], name))
            return i;
    int found = -1;
    for (int i = 0; names[i]; i++) {
        if (!equal_but_for_case(names[i], name))
            continue;
        if (found >= 0)
            return -1;
        found = i;
    }
    return found;
}

const char *match_name(const char *typed, const char *const *names)
{
    int found = find_name(typed, names);
    const char *end = NULL;
    g_autofree char *unquoted = unquote_name(typed, &end);
    if (found < 0 && unquoted && !*end)
        found = find_name(unquoted, names);
    return found < 0 ? NULL : names[found];
}

static char *hint_at_names(const char *typed, const char *const *names, const char *what)
{
    const char *nearest = suggest_name(typed, names);
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (!names[0])
        return g_strdup_printf("this user sees no %s there; check the database, the schema and the grants", what);
    GString *hint = g_string_new(NULL);
    g_string_printf(hint, "the %s are %s", what, names[0]);
    for (size_t i = 1; names[i] && i <= MAX_NAMES_IN_HINT; i++)
        g_string_append_printf(hint, ", %s", i < MAX_NAMES_IN_HINT ? names[i] : "...");
    return g_string_free(hint, false);
}

bool fail_no_column(const char *owner, const char *typed, const char *const *names, GError **error)
{
    g_autofree char *hint = hint_at_names(typed, names, "columns");
    return fail(error, ERROR_NOT_FOUND, "%s has no column '%s'\nhint: %s", owner, typed, hint);
}

bool fail_no_field(const char *owner, const char *typed, const Schema *schema, GError **error)
{
    g_autoptr(GPtrArray) names = names_new();
    for (size_t i = 0; i < schema->count; i++)
        g_ptr_array_add(names, g_strdup(schema->fields[i].source_name));
    return fail_no_column(owner, typed, names_of(names), error);
}

Table *table_look_up(Connection *connection, const char *text, GError **error)
{
    g_autofree char *schema = NULL;
    g_autofree char *name = NULL;
    if (!table_parse_name(text, &schema, &name, error))
        return NULL;
    const Dialect *dialect = connection->dialect;
    if (schema && schema_own_name(schema) != schema && !dialect->has_database_names) {
        fail(error, ERROR_FATAL,
             "'%s' is not a table's name in %s\n"
             "hint: write NAME or SCHEMA.NAME, with a part that holds a dot in double quotes",
             text, dialect->name);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    Table *table = dialect->find_table(connection, schema, name, &cause);
    if (table)
        return table;
    if (!error_is(cause, ERROR_NOT_FOUND)) {
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "cannot look up table '%s': ", text);
        return NULL;
    }

    g_autoptr(Rows) tables = dialect->list_tables(connection, schema, error);
    if (!tables)
        return NULL;
    g_autoptr(GPtrArray) names = names_new();
    for (size_t row = 0; row < tables->count; row++)
        g_ptr_array_add(names, g_strdup(rows_get(tables, row, 1)));
    const int found = find_name(name, names_of(names));
    if (found >= 0)
        return dialect->find_table(connection, schema ? rows_get(tables, found, 0) : NULL, names->pdata[found], error);
    g_autofree char *hint = hint_at_names(name, names_of(names), "tables");
    /* MySQL hides a table from a user with no grant on it. */
    g_set_error(error, AGENT_ERROR, ERROR_NOT_FOUND, "table '%s' does not exist, or this user cannot see it\nhint: %s",
                text, hint);
    return NULL;
}
