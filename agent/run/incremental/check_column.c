#include "agent/run/incremental/check_column.h"

#include "formats/value/parse.h"

#include <inttypes.h>

static bool is_number_type(Type type)
{
    return type.id >= TYPE_TINYINT && type.id <= TYPE_DECIMAL;
}

static bool can_serve(Type type)
{
    return (type.id >= TYPE_TINYINT && type.id <= TYPE_BIGINT) || type.id == TYPE_DECIMAL || type.id == TYPE_STRING ||
           type.id == TYPE_DATE || type_is_timestamp(type);
}

bool check_column_init(CheckColumn *self, const char *typed, const Selection *selection, Connection *connection,
                       GError **error)
{
    const char *const *names = selection_all_columns(selection);
    *self = (CheckColumn){connection, selection_scope(selection), .name = match_name(typed, names)};
    if (!self->name)
        return fail_no_column("check-column: the source", typed, names, error);
    self->sql = quote_identifier(connection->dialect, self->name);
    g_autofree char *select = select_columns(&self->scope, self->sql, NULL);
    g_autoptr(Schema) schema = connection_describe(connection, select, error);
    if (!schema)
        return false;
    self->type = schema->fields[0].source_type;
    return can_serve(self->type) ||
           fail(error, ERROR_FATAL,
                "check-column '%s' is of type %s\nhint: use an integer, decimal, date or timestamp column", self->name,
                schema->fields[0].source_type_name);
}

void check_column_clear(CheckColumn *self)
{
    select_clear(&self->scope);
    g_clear_pointer(&self->sql, g_free);
}

static bool looks_like_number(const char *text)
{
    return g_regex_match_simple("^-?[0-9]+(\\.[0-9]+)?([eE][-+]?[0-9]+)?\\z", text, G_REGEX_RAW, 0);
}

static json_t *value_new(const char *text, bool is_loose_number)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return is_loose_number ? json_pack("{ss}", "number", valid) : json_string(valid);
}

/* MySQL would take any text for a number or a date, and compare with something else. */
json_t *check_column_parse(const CheckColumn *self, const char *text, GError **error)
{
    const Type widest = is_number_type(self->type)     ? (Type){TYPE_DOUBLE, 0, 0}
                        : self->type.id == TYPE_STRING ? self->type
                                                       : (Type){TYPE_TIMESTAMP, 0, 6};
    g_autoptr(Schema) schema = schema_new();
    schema_add(schema, self->name, widest, "");
    g_autoptr(Batch) batch = batch_new(schema);
    if (value_parser(widest)(batch->columns, 0, text, strlen(text)) &&
        (widest.id != TYPE_DOUBLE || looks_like_number(text)))
        return value_new(text, self->connection->dialect->loosely_typed && looks_like_number(text));
    fail(error, ERROR_FATAL, "last-value '%s' is no value of '%s'\nhint: write %s", text, self->name,
         is_number_type(self->type) ? "a number" : "YYYY-MM-DD or YYYY-MM-DD HH:MM:SS");
    return NULL;
}

/* A value comes from a file in the target, so it is never trusted to be SQL. */
char *check_column_compare(const CheckColumn *self, const char *sign, const json_t *value)
{
    if (!value)
        return NULL;
    const Dialect *dialect = self->connection->dialect;
    const char *text = check_value_text(value);
    const bool is_number = (json_is_object(value) || is_number_type(self->type)) && looks_like_number(text);
    g_autofree char *literal = is_number ? g_strdup(text) : quote_value(dialect, text, self->type);
    if (!literal)
        literal = quote_string(dialect, text);
    return g_strdup_printf("%s %s %s", self->sql, sign, literal);
}

char *both(char *first, char *second)
{
    if (!first || !second)
        return first ? first : second;
    g_autofree char *left = first;
    g_autofree char *right = second;
    return g_strdup_printf("(%s) AND (%s)", left, right);
}

bool check_column_count(const CheckColumn *self, char *condition, uint64_t *out_count, GError **error)
{
    g_autofree char *owned = condition;
    g_autofree char *sql = select_columns(&self->scope, "COUNT(*)", owned);
    g_autoptr(Rows) rows = connection_query(self->connection, sql, error);
    *out_count = rows ? (uint64_t)rows_number(rows, 0, 0) : 0;
    return rows != NULL;
}

char *check_column_digest(const CheckColumn *self, char *condition, GError **error)
{
    g_autofree char *owned = condition;
    g_autofree char *list = g_strdup_printf("CONCAT_WS(' ', COUNT(*), SUM(CRC32(%s)))", self->sql);
    g_autofree char *sql = select_columns(&self->scope, list, owned);
    g_autoptr(Rows) rows = connection_query(self->connection, sql, error);
    return rows ? g_strdup(rows_get(rows, 0, 0)) : NULL;
}

/* Takes `condition`. */
static bool select_value(const CheckColumn *self, const char *expression, char *condition, const char *ending,
                         json_t **out_value, GError **error)
{
    g_autofree char *owned = condition;
    const bool is_loose = self->connection->dialect->loosely_typed;
    g_autofree char *list =
        g_strdup_printf(is_loose ? "%s, typeof(%s) IN ('integer', 'real')" : "%s", expression, expression);
    g_autofree char *sql = select_columns(&self->scope, list, owned);
    g_autoptr(Rows) rows = query_printf(self->connection, error, "%s%s", sql, ending);
    const char *text = rows && rows->count > 0 ? rows_get(rows, 0, 0) : NULL;
    *out_value = text ? value_new(text, is_loose && rows_number(rows, 0, 1) != 0) : NULL;
    return rows != NULL;
}

bool check_column_extreme(const CheckColumn *self, const char *min_or_max, char *condition, json_t **out_value,
                          GError **error)
{
    g_autofree char *expression = g_strdup_printf("%s(%s)", min_or_max, self->sql);
    return select_value(self, expression, condition, "", out_value, error);
}

bool check_column_from_top(const CheckColumn *self, uint64_t skipped, char *condition, json_t **out_value,
                           GError **error)
{
    g_autofree char *ending = g_strdup_printf(self->connection->dialect->has_limit
                                                  ? " ORDER BY %s DESC LIMIT 1 OFFSET %" PRIu64
                                                  : " ORDER BY %s DESC OFFSET %" PRIu64 " ROWS FETCH FIRST 1 ROWS ONLY",
                                              self->sql, skipped);
    return select_value(self, self->sql, both(g_strdup_printf("%s IS NOT NULL", self->sql), condition), ending,
                        out_value, error);
}

bool check_column_may_be_indexed(const CheckColumn *self)
{
    const Table *table = self->scope.table;
    const Dialect *dialect = self->connection->dialect;
    if (!table || table->is_view || !dialect->find_index || !g_strv_contains(names_of(table->columns), self->name))
        return true;
    g_autofree char *sql = dialect->find_index(table, self->name);
    g_autoptr(Rows) rows = connection_query(self->connection, sql, NULL);
    return !rows || rows->count > 0;
}
