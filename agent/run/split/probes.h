#pragma once
#include "agent/database/dialect.h"

/* Finds a sample of about `wanted` rows by looking up random row numbers, at a cost that does not grow with the table.
 * Leaves `sample` alone if the table is small, or too few numbers lead to a row that passes the filter. */
bool probe_table(Connection *connection, const Select *select, double wanted, TableSample *sample, GError **error);
