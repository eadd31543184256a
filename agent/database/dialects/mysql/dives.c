/* Learns how rows are spread over an index from EXPLAIN, which estimates a range by descending to its two ends.
 * Ranges with many rows are cut up and asked about again, a round trip for each level. */
#include "agent/database/dialects/mysql/parts.h"
#include "agent/database/sql/scale.h"

#include <math.h>

/* Under this, a scan is quick, and estimates mix with exact counts that are on another scale. */
#define MIN_ROWS 200000
#define SPANS_PER_TASK 24
#define MAX_PIECES 32
#define MAX_ROUNDS 32
#define SELECTS_PER_STATEMENT 128
#define FILTER_SAMPLE_ROWS 64
/* MySQL 9 would print a tree. */
#define EXPLAIN "EXPLAIN FORMAT=TRADITIONAL"

typedef struct {
    Int128 first;
    Int128 end;
    double rows; /* Negative until it is asked for. */
} Span;

typedef struct {
    Connection *connection;
    const Select *select;
    const char *key;
    char *index;
    Scale scale;
    GArray *spans;
} Dive;

static void dive_clear(Dive *self)
{
    g_free(self->index);
    scale_clear(&self->scale);
    g_clear_pointer(&self->spans, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dive, dive_clear)

static Span *span_at(const Dive *self, size_t index)
{
    return &g_array_index(self->spans, Span, index);
}

static double explained_rows(const Rows *plan, size_t row)
{
    const int column = schema_find(plan->schema, "rows");
    return column < 0 ? 0 : rows_number(plan, row, (size_t)column);
}

/* Each table of the outermost join multiplies the rows. To explain a view takes more rights than to read it. */
bool mysql_guess_rows(Connection *connection, const char *sql, double *out_rows, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Rows) plan = query_printf(connection, &cause, EXPLAIN " %s", sql);
    *out_rows = 1;
    for (size_t row = 0; plan && row < plan->count && rows_number(plan, row, 0) == 1; row++)
        *out_rows *= explained_rows(plan, row);
    if (!error_is_transient(cause))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Sets `index` if one begins with the whole column, and the column's type takes any value that a Scale makes up. */
static bool find_index(Dive *self, const char *column, GError **error)
{
    const Table *table = self->select->table;
    g_autofree char *condition = mysql_catalogue_condition(table->schema, table->name);
    g_autofree char *name = quote_string(&mysql_dialect, column);
    g_autoptr(Rows) rows = query_printf(
        self->connection, error,
        "SELECT index_name FROM information_schema.statistics WHERE %s AND column_name = %s AND seq_in_index = 1"
        " AND sub_part IS NULL AND index_type = 'BTREE' AND EXISTS (SELECT 1 FROM information_schema.columns WHERE %s"
        " AND column_name = %s AND data_type IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint', 'decimal',"
        " 'float', 'double', 'date', 'datetime', 'timestamp', 'char', 'varchar', 'binary', 'varbinary'))"
        " ORDER BY index_name <> 'PRIMARY'",
        condition, name, condition, name);
    if (rows && rows->count > 0)
        self->index = quote_identifier(&mysql_dialect, rows_get(rows, 0, 0));
    return rows != NULL;
}

static void append_range(const Dive *self, size_t index, GString *sql)
{
    g_string_append_printf(sql, " FROM %s FORCE INDEX (%s) WHERE ", self->select->from, self->index);
    g_autofree char *low = scale_literal(&self->scale, &mysql_dialect, span_at(self, index)->first);
    g_autofree char *high = scale_literal(&self->scale, &mysql_dialect, span_at(self, index)->end);
    if (index == 0)
        g_string_append_printf(sql, "%s IS NULL OR %s < %s", self->key, self->key, high);
    else if (index + 1 == self->spans->len)
        g_string_append_printf(sql, "%s >= %s", self->key, low);
    else
        g_string_append_printf(sql, "%s >= %s AND %s < %s", self->key, low, self->key, high);
}

static bool explain_new_spans(Dive *self, GError **error)
{
    for (size_t next = 0; next < self->spans->len;) {
        Span *asked[SELECTS_PER_STATEMENT];
        size_t count = 0;
        g_autoptr(GString) sql = g_string_new(EXPLAIN);
        for (; next < self->spans->len && count < SELECTS_PER_STATEMENT; next++) {
            if (span_at(self, next)->rows >= 0)
                continue;
            g_string_append(sql, count > 0 ? " UNION ALL SELECT 1" : " SELECT 1");
            append_range(self, next, sql);
            asked[count++] = span_at(self, next);
        }
        if (count == 0)
            break;
        g_autoptr(Rows) plan = connection_query(self->connection, sql->str, error);
        if (!plan)
            return false;
        for (size_t i = 0; i < count; i++)
            asked[i]->rows = explained_rows(plan, i);
    }
    return true;
}

/* Returns whether there was a span to cut. */
static bool cut_large_spans(Dive *self, double limit)
{
    GArray *spans = g_array_new(false, false, sizeof(Span));
    for (size_t i = 0; i < self->spans->len; i++) {
        const Span *span = span_at(self, i);
        const double wanted = span->rows > limit ? CLAMP(ceil(1.5 * span->rows / limit), 2, MAX_PIECES) : 1;
        const unsigned pieces = (unsigned)MIN((Int128)wanted, span->end - span->first);
        for (unsigned piece = 0; piece < pieces; piece++) {
            const Span part = {scale_step(span->first, span->end, piece, pieces),
                               scale_step(span->first, span->end, piece + 1, pieces), pieces > 1 ? -1 : span->rows};
            g_array_append_val(spans, part);
        }
    }
    const bool changed = spans->len > self->spans->len;
    g_array_unref(self->spans);
    self->spans = spans;
    return changed;
}

static double total_rows(const Dive *self)
{
    double total = 0;
    for (size_t i = 0; i < self->spans->len; i++)
        total += span_at(self, i)->rows;
    return total;
}

/* Weighs each span by how many of its first rows pass the filter. */
static bool apply_filter(Dive *self, GError **error)
{
    for (size_t first = 0; first < self->spans->len; first += SELECTS_PER_STATEMENT) {
        g_autoptr(GString) sql = g_string_new(NULL);
        for (size_t i = first; i < MIN(first + SELECTS_PER_STATEMENT, self->spans->len); i++) {
            g_string_append_printf(sql, "%sSELECT %zu, AVG(passes) FROM (SELECT (%s) IS TRUE AS passes",
                                   i > first ? " UNION ALL " : "", i, self->select->filter);
            append_range(self, i, sql);
            g_string_append_printf(sql, " LIMIT %d) s", FILTER_SAMPLE_ROWS);
        }
        g_autoptr(Rows) rows = connection_query(self->connection, sql->str, error);
        if (!rows)
            return false;
        for (size_t row = 0; row < rows->count; row++)
            span_at(self, MIN((size_t)rows_number(rows, row, 0), self->spans->len - 1))->rows *=
                rows_number(rows, row, 1);
    }
    return true;
}

/* Starts with one span of the whole table, if diving can work and is worth it. */
static bool prepare(Dive *self, const Key *key, GError **error)
{
    g_autofree char *all = g_strdup_printf("SELECT 1 FROM %s", self->select->from);
    double rows = 0;
    if (!mysql_guess_rows(self->connection, all, &rows, error) ||
        (rows >= MIN_ROWS && !find_index(self, key->column, error)))
        return false;
    if (!self->index)
        return true;
    const Type type = key->schema->fields[0].source_type;
    const char *spelling = type.id == TYPE_BINARY ? "HEX" : "CONCAT";
    g_autoptr(Rows) ends = query_printf(self->connection, error, "SELECT %s(MIN(%s)), %s(MAX(%s)) FROM %s", spelling,
                                        self->key, spelling, self->key, self->select->from);
    if (ends && scale_init(&self->scale, type, rows_get(ends, 0, 0), rows_get(ends, 0, 1))) {
        const Span whole = {self->scale.low, self->scale.high + 1, rows};
        g_array_append_val(self->spans, whole);
    }
    return ends != NULL;
}

bool mysql_estimate(Connection *connection, const Select *select, const Key *key, Grain grain, Histogram *histogram,
                    GError **error)
{
    /* A subquery in the filter would run once for each span. */
    if (!key->column || select->table->is_view || (select->filter && strcasestr(select->filter, "select")))
        return true;
    g_auto(Dive) dive = {connection, select, key->parts->pdata[0], .spans = g_array_new(false, false, sizeof(Span))};
    if (!prepare(&dive, key, error))
        return false;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        if (!cut_large_spans(&dive, MIN(total_rows(&dive) / grain.tasks / SPANS_PER_TASK, grain.range_rows)))
            break;
        if (!explain_new_spans(&dive, error))
            return false;
    }
    if (dive.spans->len < 2)
        return true;
    if (select->filter && !apply_filter(&dive, error))
        return false;
    for (size_t i = 0; i < dive.spans->len; i++)
        histogram_add_literal(histogram, scale_literal(&dive.scale, &mysql_dialect, span_at(&dive, i)->first),
                              span_at(&dive, i)->rows);
    return true;
}
