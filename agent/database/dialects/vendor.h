#pragma once
#include "agent/database/dialects/standard.h"
#include "agent/database/export/target.h"

/* What SQL Server, Oracle and Db2 share. */

/* A Field's source_code: what the server holds in a column that may have to be read as a string. */
enum {
    HOLDS_NUMBER = 1,
    HOLDS_TIMESTAMP,
    HOLDS_INSTANT,
    HOLDS_ROW_VERSION,
    HOLDS_CODE_PAGE, /* Text that is not Unicode. Its size is added, unless it is long. */
};

/* Dialect's compared_type, by those codes. */
Type vendor_compared_type(const Field *field);

/* A timestamp as YYYY-MM-DD, `separator` and HH:MM:SS, then any fraction without its last zeros, then the rest. */
char *vendor_spell_timestamp(const char *text, char separator);

/* Dialect's sample_table. `size` is a SELECT of about how many rows the table has, and `clause` is what goes before and
 * after a percentage to sample its pages. Leaves `sample` alone if the server refuses that. */
bool vendor_sample_table(Connection *connection, const Select *select, unsigned tasks, const char *size,
                         const char *const clause[2], TableSample *sample, GError **error);

/* export_target_add_limits, but fails if there are no rows: nothing would check a synonym's values. */
bool vendor_add_limits(ExportTarget *target, const Rows *rows, GError **error);
