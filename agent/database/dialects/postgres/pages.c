/* Learns how rows are spread from a fixed number of pages. Needs no statistics, so they cannot be stale. */
#include "agent/database/dialects/postgres/parts.h"

#include <math.h>

#define PROBES_PER_TASK 128
#define MIN_PROBES_PER_TASK 16
/* Where the key follows the order of storage, a page counts as one draw: this gives shares within about 4%. */
#define SAMPLE_PAGES_PER_TASK 800
/* Beyond this, a sample costs as much as a scan, and keeps the filter from its indexes. */
#define MAX_SAMPLE_FRACTION 0.5

typedef struct {
    double total;
    double longest; /* Of one partition. */
} Pages;

static bool count_pages(Connection *connection, const Table *table, Pages *out_pages, GError **error)
{
    g_autofree char *with = postgres_with_family(table->sql);
    g_autoptr(Rows) rows = query_printf(connection, error,
                                        "%s SELECT sum(pages), max(pages) FROM (SELECT pg_catalog.pg_relation_size(oid)"
                                        " / pg_catalog.current_setting('block_size')::int AS pages FROM family) sizes",
                                        with);
    if (rows)
        *out_pages = (Pages){rows_number(rows, 0, 0), rows_number(rows, 0, 1)};
    return rows != NULL;
}

static const char *filter_of(const Select *select)
{
    return select->filter ? select->filter : "true";
}

/* Counts the rows on evenly spaced pages, which sees both dead space and the filter. The filter stays out of WHERE,
 * where it could draw each probe to an index. */
bool postgres_estimate(Connection *connection, const Select *select, const Key *key, Grain grain, Histogram *histogram,
                       GError **error)
{
    Pages pages = {0};
    if (!key->is_address)
        return true;
    if (!count_pages(connection, select->table, &pages, error))
        return false;
    if (pages.longest < 2.0 * MIN_PROBES_PER_TASK * grain.tasks)
        return true;

    /* A probe reads its page of every partition. */
    const double probes = MAX(PROBES_PER_TASK * pages.longest / pages.total, MIN_PROBES_PER_TASK) * grain.tasks;
    const int64_t stride = (int64_t)ceil(pages.longest / probes);
    g_autoptr(Rows) rows = query_printf(
        connection, error,
        "SELECT agent_page, (SELECT count(*) FILTER (WHERE %s) FROM %s WHERE ctid >= ('(' || agent_page || ',0)')::tid"
        " AND ctid <= ('(' || agent_page || ',65535)')::tid)"
        " FROM pg_catalog.generate_series(0, %" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ") agent_page ORDER BY 1",
        filter_of(select), select->from, (int64_t)pages.longest - 1, stride);
    for (size_t row = 0; rows && row < rows->count; row++) {
        const double span = MIN((double)stride, pages.longest - rows_number(rows, row, 0));
        histogram_add_literal(histogram, g_strdup_printf("'(%s,0)'::tid", rows_get(rows, row, 0)),
                              rows_number(rows, row, 1) * span);
    }
    return rows != NULL;
}

static char *sampled(const Select *select, double fraction)
{
    char percent[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup_printf("%s TABLESAMPLE SYSTEM (%s) REPEATABLE (0)", select->from,
                           g_ascii_formatd(percent, sizeof percent, "%.6g", 100 * fraction));
}

bool postgres_sample_table(Connection *connection, const Select *select, unsigned tasks, TableSample *sample,
                           GError **error)
{
    Pages pages = {0};
    if (!select->table->can_sample)
        return true;
    if (!count_pages(connection, select->table, &pages, error))
        return false;
    const double wanted = (double)SAMPLE_PAGES_PER_TASK * tasks / MAX(pages.total, 1);
    if (wanted > MAX_SAMPLE_FRACTION)
        return true;

    const double trial = wanted / 4;
    g_autofree char *from = sampled(select, trial);
    g_autoptr(Rows) rows =
        query_printf(connection, error, "SELECT count(*) FILTER (WHERE %s), count(*) FROM %s", filter_of(select), from);
    if (!rows)
        return false;
    /* The rows that pass may lie together, so the fewer they are, the more pages it takes. */
    const double passed = rows_number(rows, 0, 0);
    const double fraction = wanted * rows_number(rows, 0, 1) / MAX(passed, 1);
    if (passed >= MIN_PROBES_PER_TASK * tasks && fraction <= MAX_SAMPLE_FRACTION)
        *sample = (TableSample){sampled(select, fraction), fraction, passed * fraction / trial, NULL};
    return true;
}
