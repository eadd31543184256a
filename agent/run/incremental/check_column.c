#include "agent/run/incremental/check_column.h"

#include "formats/value/parse.h"

#include <inttypes.h>

#define FINE_TIME "^\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d\\.\\d{7,12}( [-+]\\d\\d:\\d\\d)?\\z"

static bool is_number_type(Type type)
{
    return type.id >= TYPE_TINYINT && type.id <= TYPE_DECIMAL;
}

bool check_column_is_time(const CheckColumn *self)
{
    return self->type.id == TYPE_DATE || type_is_timestamp(self->type);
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
    const Dialect *dialect = connection->dialect;
    self->type = compared_type(dialect, schema->fields);
    self->is_finer_than_micros = type_is_timestamp(self->type) && schema->fields[0].source_type.id == TYPE_STRING;
    self->version_limit = dialect->version_limit ? dialect->version_limit(schema->fields) : NULL;
    if (self->version_limit && self->scope.table && !dialect->check_version_limit(connection, self->scope.table, error))
        return false;
    return can_serve(self->type) || self->version_limit ||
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

static bool parse_as(Type type, const char *text, int64_t *out_micros)
{
    g_autoptr(Batch) batch = parse_one_value(value_parser(type), type, text);
    *out_micros = batch ? batch->columns->integers[0] : 0;
    return batch != NULL;
}

char *time_as_sqoop_prints(const char *text)
{
    int64_t micros;
    if (!parse_as((Type){TYPE_TIMESTAMPTZ, 0, 6}, text, &micros) &&
        !parse_as((Type){TYPE_TIMESTAMP, 0, 6}, text, &micros))
        return NULL;
    g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
    g_autoptr(GDateTime) time = g_date_time_add(epoch, micros);
    char *printed = time ? g_date_time_format(time, "%F %T.%f") : NULL;
    for (char *last = printed ? strchr(printed, '\0') - 1 : NULL; last && *last == '0' && last[-1] != '.'; last--)
        *last = '\0';
    return printed;
}

static json_t *parse_version(const CheckColumn *self, const char *key, const char *text, GError **error)
{
    const char *digits = text + (g_ascii_strncasecmp(text, "0x", 2) == 0 ? 2 : 0);
    if (g_regex_match_simple("^[[:xdigit:]]{16}\\z", digits, G_REGEX_RAW, 0))
        return json_string(digits);
    fail(error, ERROR_FATAL, "%s '%s' is no value of '%s'\nhint: write its 16 hex digits", key, text, self->name);
    return NULL;
}

/* MySQL would take any text for a number or a date, and compare with something else. */
json_t *check_column_parse(const CheckColumn *self, const char *key, const char *text, GError **error)
{
    if (self->version_limit)
        return parse_version(self, key, text, error);
    const bool is_loose = self->connection->dialect->loosely_typed;
    /* How scripts for MySQL say "from the beginning". */
    if (check_column_is_time(self) &&
        g_regex_match_simple("^0(000-00-00( 00:00:00(\\.0)?)?)?\\z", text, G_REGEX_RAW, 0))
        text = "0001-01-01 00:00:00";
    int64_t micros;
    if (self->type.id == TYPE_STRING || (is_number_type(self->type) && looks_like_number(text)))
        return value_new(text, is_loose && looks_like_number(text));
    if (self->is_finer_than_micros && g_regex_match_simple(FINE_TIME, text, G_REGEX_RAW, 0))
        return json_string(text);
    const Type time = {self->type.id == TYPE_TIMESTAMPTZ ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP, 0, 6};
    if (!is_number_type(self->type) &&
        (parse_as(time, text, &micros) || parse_as((Type){TYPE_TIMESTAMP, 0, 6}, text, &micros))) {
        /* Not every server reads an offset. SQLite compares times as text, in which ".0" would count. */
        g_autofree char *plain = time.id == TYPE_TIMESTAMPTZ ? time_as_sqoop_prints(text) : NULL;
        plain = plain ? plain : g_strdup(text);
        if (g_str_has_suffix(plain, ".0"))
            *strrchr(plain, '.') = '\0';
        return value_new(plain, false);
    }
    fail(error, ERROR_FATAL, "%s '%s' is no value of '%s'\nhint: write %s", key, text, self->name,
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
    const Type type = self->type.id == TYPE_DATE && strchr(text, ':') ? (Type){TYPE_TIMESTAMP, 0, 6} : self->type;
    g_autofree char *literal = is_number ? g_strdup(text) : quote_value(dialect, text, type);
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
    g_autofree char *sql = select_columns(&self->scope, count_of_rows(self->connection->dialect), owned);
    g_autoptr(Rows) rows = connection_query(self->connection, sql, error);
    *out_count = rows ? (uint64_t)rows_number(rows, 0, 0) : 0;
    return rows != NULL;
}

char *check_column_digest(const CheckColumn *self, char *condition, GError **error)
{
    g_autofree char *owned = condition;
    g_autofree char *list =
        g_strconcat(self->connection->dialect->digest[0], self->sql, self->connection->dialect->digest[1], NULL);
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

const char *check_column_now(const CheckColumn *self)
{
    const Dialect *dialect = self->connection->dialect;
    if (self->type.id != TYPE_TIMESTAMPTZ && dialect->wall_clock)
        return dialect->wall_clock;
    return dialect->now ? dialect->now : "CURRENT_TIMESTAMP";
}
