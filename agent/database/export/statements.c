#include "agent/database/export/statements.h"

#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"

static size_t column_at(const GArray *columns, size_t index)
{
    return g_array_index(columns, size_t, index);
}

static const char *name_at(const Statements *self, const GArray *columns, size_t index)
{
    return self->names->pdata[column_at(columns, index)];
}

static bool find_keys(Statements *self, const Job *job, GError **error)
{
    g_autoptr(GPtrArray) names = names_new();
    for (size_t i = 0; i < self->schema->count; i++)
        g_ptr_array_add(names, g_strdup(self->schema->fields[i].source_name));
    g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < job->update_key_count; i++) {
        const char *name = match_name(job->update_key[i], names_of(names));
        if (!name)
            return fail_no_column("update-key: the export", job->update_key[i], names_of(names), error);
        g_hash_table_add(keys, (char *)name);
    }
    for (size_t i = 0; i < names->len; i++)
        g_array_append_val(g_hash_table_contains(keys, names->pdata[i]) ? self->keys : self->others, i);
    if (self->others->len == 0 && job->update_mode != UPDATE_MODE_UPSERT)
        return fail(error, ERROR_FATAL,
                    "the export has no column to set\nhint: it needs one that is neither generated nor in update-key");
    return true;
}

Statements *statements_new(const ExportTarget *target, Schema *schema, const Job *job, GError **error)
{
    g_autoptr(Statements) self = g_new(Statements, 1);
    *self = (Statements){target, schema_ref(schema), names_new(), .keys = g_array_new(false, false, sizeof(size_t)),
                         .others = g_array_new(false, false, sizeof(size_t))};
    for (size_t i = 0; i < schema->count; i++)
        g_ptr_array_add(self->names, quote_identifier(target->dialect, schema->fields[i].source_name));
    self->list = g_strjoinv(", ", (char **)self->names->pdata);
    return find_keys(self, job, error) ? g_steal_pointer(&self) : NULL;
}

void statements_free(Statements *self)
{
    schema_unref(self->schema);
    g_ptr_array_unref(self->names);
    g_array_unref(self->keys);
    g_array_unref(self->others);
    g_free(self->list);
    g_free(self);
}

static void add_value(const Statements *self, RowSql *sql, size_t column)
{
    const Dialect *dialect = self->target->dialect;
    const char *const *around = dialect->exporting->around_time;
    const bool is_wrapped = around[0] && type_is_timestamp(compared_type(dialect, &self->schema->fields[column]));
    row_sql_add_text(sql, "%s", is_wrapped ? around[0] : "");
    row_sql_add_value(sql, column);
    row_sql_add_text(sql, "%s", is_wrapped ? around[1] : "");
}

static void add_all_values(const Statements *self, RowSql *sql)
{
    for (size_t i = 0; i < self->schema->count; i++) {
        row_sql_add_text(sql, "%s", i > 0 ? ", " : "");
        add_value(self, sql, i);
    }
}

static void add_equations(const Statements *self, RowSql *sql, const GArray *columns, const char *separator)
{
    for (size_t i = 0; i < columns->len; i++) {
        const ExportDialect *exporting = self->target->dialect->exporting;
        const Field *field = &self->schema->fields[column_at(columns, i)];
        const char *type = columns == self->keys && exporting->key_type ? exporting->key_type(field) : NULL;
        row_sql_add_text(sql, "%s%s = %s", i > 0 ? separator : "", name_at(self, columns, i), type ? "CAST(" : "");
        add_value(self, sql, column_at(columns, i));
        if (type)
            row_sql_add_text(sql, " AS %s)", type);
    }
}

RowSql *statements_insert(const Statements *self, const char *table)
{
    RowSql *sql = row_sql_new();
    row_sql_add_text(sql, "INSERT INTO %s (%s)%s VALUES (", table, self->list, self->target->overrides);
    add_all_values(self, sql);
    row_sql_add_text(sql, ")");
    return sql;
}

static RowSql *merge_if_absent(const Statements *self, const char *source)
{
    RowSql *sql = row_sql_new();
    row_sql_add_text(sql, "MERGE INTO %s USING %s ON ", self->target->table->sql, source);
    add_equations(self, sql, self->keys, " AND ");
    row_sql_add_text(sql, " WHEN NOT MATCHED THEN INSERT (%s) VALUES (", self->list);
    add_all_values(self, sql);
    row_sql_add_text(sql, ")");
    return sql;
}

RowSql *statements_insert_if_absent(const Statements *self)
{
    const ExportTarget *target = self->target;
    if (target->dialect->exporting->merge_source)
        return merge_if_absent(self, target->dialect->exporting->merge_source);
    RowSql *sql = row_sql_new();
    row_sql_add_text(sql, "INSERT INTO %s (%s)%s SELECT ", target->table->sql, self->list, target->overrides);
    add_all_values(self, sql);
    row_sql_add_text(sql, "%s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE ", target->dialect->exporting->from_nothing,
                     target->table->sql);
    add_equations(self, sql, self->keys, " AND ");
    row_sql_add_text(sql, ")");
    return sql;
}

RowSql *statements_update(const Statements *self)
{
    RowSql *sql = row_sql_new();
    row_sql_add_text(sql, "UPDATE %s SET ", self->target->table->sql);
    add_equations(self, sql, self->others, ", ");
    row_sql_add_text(sql, " WHERE ");
    add_equations(self, sql, self->keys, " AND ");
    return sql;
}

RowSql *statements_call(const Statements *self)
{
    RowSql *sql = row_sql_new();
    row_sql_add_text(sql, "%s(", self->target->call);
    add_all_values(self, sql);
    const char *call = self->target->call;
    row_sql_add_text(sql, ")%s", *call == '{' ? "}" : g_str_has_prefix(call, "BEGIN ") ? "; END;" : "");
    return sql;
}

/* The outer join lets every column hold NULL, which the target may fill in by itself. */
char *statements_create(const Statements *self, const char *kind, const char *source)
{
    return g_strdup_printf("CREATE %sTABLE %s AS SELECT %s FROM (SELECT 1 AS agent_one) " NEW_ROW
                           " LEFT JOIN %s ON 1 = 0 WHERE 1 = 0",
                           kind, source, self->list, self->target->table->sql);
}

static char *join_keys(const Statements *self, const char *after, const char *separator)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < self->keys->len; i++)
        g_string_append_printf(sql, "%s%s%s", i > 0 ? separator : "", name_at(self, self->keys, i), after);
    return g_string_free(sql, false);
}

char *statements_key_list(const Statements *self)
{
    return join_keys(self, "", ", ");
}

char *statements_find_repeated_key(const Statements *self, const char *source)
{
    g_autofree char *list = statements_key_list(self);
    g_autofree char *known = join_keys(self, " IS NOT NULL", " AND ");
    return g_strdup_printf("SELECT %s FROM %s WHERE %s GROUP BY %s HAVING COUNT(*) > 1 LIMIT 1", list, source, known,
                           list);
}

static char *join_condition(const Statements *self)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < self->keys->len; i++) {
        const char *name = name_at(self, self->keys, i);
        g_string_append_printf(sql, "%s" OLD_ROW ".%s = " NEW_ROW ".%s", i > 0 ? " AND " : "", name, name);
    }
    return g_string_free(sql, false);
}

char *assignments_from_new_row(const char *prefix, const char *const *columns)
{
    GString *sql = g_string_new(NULL);
    for (; *columns; columns++)
        g_string_append_printf(sql, "%s%s%s = " NEW_ROW ".%s", sql->len > 0 ? ", " : "", prefix, *columns, *columns);
    return g_string_free(sql, false);
}

char *statements_update_all(const Statements *self, const char *source)
{
    g_autofree char *join = join_condition(self);
    g_autofree const char **columns = g_new0(const char *, self->others->len + 1);
    for (size_t i = 0; i < self->others->len; i++)
        columns[i] = name_at(self, self->others, i);
    return self->target->dialect->exporting->update_from(self->target->table->sql, source, join, columns);
}

char *statements_from_absent(const Statements *self, const char *source)
{
    g_autofree char *join = join_condition(self);
    return g_strdup_printf("FROM %s " NEW_ROW " WHERE NOT EXISTS (SELECT 1 FROM %s " OLD_ROW " WHERE %s)", source,
                           self->target->table->sql, join);
}

char *statements_insert_all(const Statements *self, const char *source, bool only_absent)
{
    g_autofree char *from = only_absent ? statements_from_absent(self, source) : g_strconcat("FROM ", source, NULL);
    return g_strdup_printf("INSERT INTO %s (%s)%s SELECT %s %s", self->target->table->sql, self->list,
                           self->target->overrides, self->list, from);
}

char *statements_delete_where(const Statements *self, const char *condition, GError **error)
{
    g_autoptr(Tokens) tokens = tokens_new(condition, &self->target->dialect->syntax, error);
    if (!tokens) {
        g_prefix_error(error, "delete-where: ");
        return NULL;
    }
    g_autofree char *text = tokens_text(tokens, 0, tokens->count);
    return g_strdup_printf("DELETE FROM %s WHERE (%s)", self->target->table->sql, text);
}
