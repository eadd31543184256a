#include "agent/run/split/probes.h"

#include "agent/database/sql/scale.h"

#define TRIAL_PROBES 1000
/* With a longer list, MySQL gives up on the index. */
#define MAX_PROBES 24000
/* A probe costs about as much as scanning this many rows. */
#define ROWS_PER_PROBE 16

/* One number from each of `count` equal stretches, by chance, so that no pattern in the data falls in step. */
static char *pick_rows(const Dialect *dialect, const Select *select, const Scale *scale, unsigned count)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(count);
    GString *sql = g_string_new(NULL);
    if (select->filter)
        g_string_append_printf(sql, "(%s) AND ", select->filter);
    g_string_append_printf(sql, "%s IN (", select->table->row_number);
    const double stretch = (double)(scale->high - scale->low + 1) / count;
    for (unsigned i = 0; i < count; i++) {
        const Int128 first = scale_step(scale->low, scale->high + 1, i, count);
        g_autofree char *number = scale_literal(scale, dialect, first + (Int128)(g_rand_double(chance) * stretch));
        g_string_append_printf(sql, "%s%c", number, i + 1 < count ? ',' : ')');
    }
    return g_string_free(sql, false);
}

bool probe_table(Connection *connection, const Select *select, double wanted, TableSample *sample, GError **error)
{
    const char *number = select->table->row_number;
    g_autoptr(Rows) ends = query_printf(connection, error, "SELECT (SELECT MIN(%s) FROM %s), (SELECT MAX(%s) FROM %s)",
                                        number, select->from, number, select->from);
    g_auto(Scale) scale = {0};
    if (!ends || !scale_init(&scale, (Type){.id = TYPE_BIGINT}, rows_get(ends, 0, 0), rows_get(ends, 0, 1)))
        return ends != NULL;
    const double span = (double)(scale.high - scale.low + 1);
    const double affordable = MIN(span / ROWS_PER_PROBE, MAX_PROBES);
    if (affordable < wanted / 4)
        return true;

    g_autofree char *trial = pick_rows(connection->dialect, select, &scale, TRIAL_PROBES);
    g_autoptr(Rows) hits = query_printf(connection, error, "SELECT COUNT(*) FROM %s WHERE %s", select->from, trial);
    const double density = hits ? rows_number(hits, 0, 0) / TRIAL_PROBES : 0;
    /* A quarter of the rows still gives shares within about 4%. */
    if (density * affordable >= wanted / 4) {
        const unsigned count = (unsigned)MIN(wanted / density, affordable);
        *sample = (TableSample){g_strdup(select->from), count / span, count * density,
                                pick_rows(connection->dialect, select, &scale, count)};
    }
    return hits != NULL;
}
