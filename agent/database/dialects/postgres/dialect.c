#include "agent/database/dialects/postgres/parts.h"

/* One round trip, which passes over the settings that an older server lacks. */
static const char *const session_settings[] = {
    "SELECT pg_catalog.count(pg_catalog.set_config(name, value, false)) FROM (VALUES"
    " ('TimeZone', 'UTC'), ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'),"
    " ('bytea_output', 'hex'), ('standard_conforming_strings', 'on'), ('synchronize_seqscans', 'off'),"
    " ('jit', 'off'), ('cursor_tuple_fraction', '1'), ('idle_in_transaction_session_timeout', '0')"
    ") AS setting (name, value) WHERE pg_catalog.current_setting(name, true) IS NOT NULL",
    NULL,
};

const Dialect postgres_dialect = {
    .name = "PostgreSQL",
    .session_settings = session_settings,
    .append_identifier = standard_append_identifier,
    .append_string = standard_append_string,
};
