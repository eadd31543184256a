#include "agent/database/postgres/session.h"
#include "agent/database/socket.h"

ErrorCode postgres_error_class(const char *sqlstate)
{
    static const struct {
        const char *prefix;
        ErrorCode code;
    } classes[] = {
        {"08P01", ERROR_FATAL},     /* A protocol violation. */
        {"08", ERROR_RETRY},        /* The connection failed. */
        {"25P03", ERROR_RETRY},     /* Idle in a transaction for too long. */
        {"3F000", ERROR_NOT_FOUND}, /* No such schema. */
        {"40", ERROR_RETRY},        /* A deadlock, or a conflict with a standby's recovery. */
        {"42P01", ERROR_NOT_FOUND}, /* No such table. */
        {"53200", ERROR_RETRY},     /* Out of memory. */
        {"53300", ERROR_RETRY},     /* Too many connections. */
        {"55P03", ERROR_RETRY},     /* lock_timeout. */
        {"57P04", ERROR_FATAL},     /* The database was dropped. */
        {"57P", ERROR_RETRY},       /* Terminated, shutting down or starting up. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (g_str_has_prefix(sqlstate, classes[i].prefix))
            return classes[i].code;
    }
    return ERROR_FATAL;
}

bool postgres_fail(const PostgresSession *self, const char *sqlstate, const char *message, const char *hint,
                   GError **error)
{
    if (!hint && g_str_equal(sqlstate, "42501"))
        hint = "grant it to the source's user, who needs SELECT on each table and USAGE on its schema, and for an "
               "export the right to change the table";
    if (!hint && g_str_equal(sqlstate, "42601"))
        hint = SYNTAX_HINT;
    return fail(error, postgres_error_class(sqlstate), "%s: %s%s%s", self->label, message, hint ? "\nhint: " : "",
                hint ? hint : "");
}

bool postgres_check(PostgresSession *self, const PGresult *result, ExecStatusType expected, GError **error)
{
    if (result && PQresultStatus(result) == expected)
        return true;
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (sqlstate) {
        /* Only the detail of a broken constraint has the values. */
        const char *detail =
            g_str_has_prefix(sqlstate, "23") ? PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL) : NULL;
        g_autofree char *text = g_strjoin(": ", PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), detail, NULL);
        return postgres_fail(self, sqlstate, text, PQresultErrorField(result, PG_DIAG_MESSAGE_HINT), error);
    }
    const char *message = PQerrorMessage(self->handle);
    const int first_line = (int)strcspn(message, "\n");
    if (PQstatus(self->handle) == CONNECTION_BAD)
        return fail(error, ERROR_RETRY, "lost the connection to %s: %.*s", self->label, first_line, message);
    if (first_line == 0)
        return fail(error, ERROR_FATAL, "%s: unexpected reply %s", self->label, PQresStatus(PQresultStatus(result)));
    return fail(error, ERROR_FATAL, "%s: %.*s", self->label, first_line, message);
}
