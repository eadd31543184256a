#include "agent/run/split/sample.h"

#include <math.h>

/* A task's share is then off by about 2%. */
#define KEYS_PER_TASK 2000
#define KEYS_PER_RANGE 16
#define MAX_KEYS 100000

/* "k0, k1", with each name after its expression if `parts` are given. */
static char *list_names(const Key *key, const char *const *parts)
{
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < key->parts->len; i++)
        g_string_append_printf(list, "%s%s%sk%u", i > 0 ? ", " : "", parts ? parts[i] : "", parts ? " AS " : "", i);
    return g_string_free(list, false);
}

/* A SELECT of about `fraction` of the keys. Without random numbers, the server must sort them all. */
static char *select_keys(const Dialect *dialect, const Select *select, const Key *key, double fraction)
{
    g_autofree char *list = list_names(key, names_of(key->parts));
    if (fraction >= 1)
        return select_columns(select, list, NULL);
    if (dialect->random_million) {
        g_autofree char *chance = g_strdup_printf("%s < %d", dialect->random_million, (int)ceil(fraction * 1e6));
        return select_columns(select, list, chance);
    }
    g_autofree char *names = list_names(key, NULL);
    g_autofree char *all = select_columns(select, list, NULL);
    const int64_t step = (int64_t)ceil(1 / fraction);
    return g_strdup_printf("SELECT %s FROM (SELECT %s, ROW_NUMBER() OVER (ORDER BY %s) AS place FROM (%s) a) b"
                           " WHERE FLOOR(place / %" G_GINT64_FORMAT ") * %" G_GINT64_FORMAT " = place",
                           names, names, names, all, step, step);
}

/* Gives for each value, NULL first: how often it occurs, then its parts. */
static Rows *count_keys(Connection *connection, const Select *select, const Key *key, double fraction, GError **error)
{
    const Dialect *dialect = connection->dialect;
    g_autoptr(GString) spelled = g_string_new(NULL);
    for (unsigned i = 0; i < key->parts->len; i++) {
        g_autofree char *name = g_strdup_printf("k%u", i);
        g_autofree char *literal = dialect->spell ? dialect->spell(name, &key->schema->fields[i]) : NULL;
        g_string_append_printf(spelled, ", %s", literal ? literal : name);
    }
    /* Not every server allows WITH inside a FROM. */
    Select body = *select;
    body.with = NULL;
    g_autofree char *keys = select_keys(dialect, &body, key, fraction);
    g_autofree char *names = list_names(key, NULL);
    return query_printf(connection, error,
                        "%s%sSELECT COUNT(*)%s FROM (%s) s GROUP BY %s ORDER BY CASE WHEN k0 %s THEN 0 ELSE 1 END, %s",
                        select->with ? select->with : "", select->with ? " " : "", spelled->str, keys, names,
                        dialect->is_null, names);
}

/* As many of the first parts as have a literal; NULL if none has. */
static GStrv read_cut(const Dialect *dialect, const Key *key, const Rows *rows, size_t row)
{
    g_auto(GStrv) cut = g_new0(char *, key->parts->len + 1);
    for (unsigned i = 0; i < key->parts->len && (i == 0 || cut[i - 1]); i++) {
        const char *text = rows_get(rows, row, i + 1);
        cut[i] =
            !text || dialect->spell ? g_strdup(text) : quote_value(dialect, text, key->schema->fields[i].source_type);
    }
    return cut[0] ? g_steal_pointer(&cut) : NULL;
}

static bool choose_sample(Connection *connection, const Select *select, Grain grain, TableSample *sample,
                          GError **error)
{
    const Dialect *dialect = connection->dialect;
    if (select->table && dialect->sample_table &&
        !dialect->sample_table(connection, select, grain.tasks, sample, error))
        return false;
    if (sample->from)
        return true;
    g_autofree char *sql = select_columns(select, "COUNT(*)", NULL);
    g_autoptr(Rows) count = connection_query(connection, sql, error);
    if (count)
        *sample = (TableSample){g_strdup(select->from), 1, rows_number(count, 0, 0)};
    return count != NULL;
}

bool sample_keys(Connection *connection, const Select *select, const Key *key, Grain grain, Histogram *histogram,
                 GError **error)
{
    TableSample sample = {0};
    if (!choose_sample(connection, select, grain, &sample, error))
        return false;
    g_autofree char *from = sample.from;
    const double ranges = sample.rows / sample.fraction / grain.range_rows;
    if (sample.rows < 2 || (grain.tasks == 1 && ranges <= 1))
        return true;

    Select sampled = *select;
    sampled.from = from;
    const double wanted = MIN(MAX((double)KEYS_PER_TASK * grain.tasks, KEYS_PER_RANGE * ranges), MAX_KEYS);
    const double fraction = sample.rows > 1.5 * wanted ? wanted / sample.rows : 1;
    g_autoptr(Rows) rows = count_keys(connection, &sampled, key, fraction, error);
    for (size_t row = 0; rows && row < rows->count; row++)
        histogram_add(histogram, read_cut(connection->dialect, key, rows, row),
                      rows_number(rows, row, 0) / fraction / sample.fraction);
    return rows != NULL;
}
