#include "agent/database/postgres/session.h"
#include "agent/database/socket.h"
#include "agent/database/url_parameters.h"
#include "agent/net/trust.h"

#include <poll.h>

typedef struct {
    GPtrArray *keywords;
    GPtrArray *values;
} Settings;

/* A later setting overrides an earlier one, and a NULL value sets nothing. */
static void add(Settings *settings, const char *keyword, const char *value)
{
    g_ptr_array_add(settings->keywords, (char *)keyword);
    g_ptr_array_add(settings->values, (char *)value);
}

static bool needs_sites_trust(const Address *address)
{
    const char *mode = g_hash_table_lookup(address->parameters, "sslmode");
    if (!mode || !g_str_has_prefix(mode, "verify") || g_hash_table_contains(address->parameters, "sslrootcert") ||
        g_hash_table_contains(address->parameters, "service") || g_getenv("PGSSLROOTCERT") || g_getenv("PGSERVICE"))
        return false;
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".postgresql", "root.crt", NULL);
    return !g_file_test(usual, G_FILE_TEST_EXISTS);
}

static PGconn *start(const Address *address, const char *sites_trust)
{
    g_autoptr(GPtrArray) keywords = g_ptr_array_new();
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    Settings settings = {keywords, values};
    g_autofree char *port = address->port ? g_strdup_printf("%u", address->port) : NULL;
    add(&settings, "host", address->host);
    add(&settings, "port", port);
    add(&settings, "dbname", address->database);
    add(&settings, "user", address->username);
    add(&settings, "password", address->password);
    add(&settings, "client_encoding", "UTF8");
    add(&settings, "fallback_application_name", "agent");
    add(&settings, "keepalives_idle", G_STRINGIFY(KEEPALIVE_IDLE_SECONDS));
    add(&settings, "keepalives_interval", G_STRINGIFY(KEEPALIVE_INTERVAL_SECONDS));
    add(&settings, "keepalives_count", G_STRINGIFY(KEEPALIVE_PROBES));

    GHashTableIter parameters;
    g_hash_table_iter_init(&parameters, address->parameters);
    for (void *keyword, *value; g_hash_table_iter_next(&parameters, &keyword, &value);) {
        if (!g_str_equal(keyword, "search_path"))
            add(&settings, keyword, value);
    }
    /* Anyone can get a certificate from a public authority, so there only the host's name proves anything. */
    add(&settings, "sslrootcert", sites_trust);
    add(&settings, "sslmode", sites_trust ? "verify-full" : NULL);
    add(&settings, NULL, NULL);
    return PQconnectStartParams((const char *const *)keywords->pdata, (const char *const *)values->pdata, false);
}

/* Returns false if time runs out. */
static bool await_outcome(PGconn *handle, unsigned seconds)
{
    const int64_t deadline = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    PostgresPollingStatusType step = PQstatus(handle) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (step == PGRES_POLLING_READING || step == PGRES_POLLING_WRITING) {
        const int64_t millis = (deadline - g_get_monotonic_time()) / 1000;
        if (millis <= 0)
            return false;
        struct pollfd ready = {.fd = PQsocket(handle), .events = step == PGRES_POLLING_READING ? POLLIN : POLLOUT};
        if (poll(&ready, 1, (int)MIN(millis, INT_MAX)) > 0)
            step = PQconnectPoll(handle);
    }
    return true;
}

static const char *refusal_hint(const char *sqlstate)
{
    if (g_str_equal(sqlstate, "28P01"))
        return PASSWORD_HINT;
    if (g_str_has_prefix(sqlstate, "28"))
        return "check the source's username, and that the server's pg_hba.conf admits it from this machine";
    if (g_str_equal(sqlstate, "3D000"))
        return "check the database's name at the end of the source URL";
    if (g_str_equal(sqlstate, "53300"))
        return CROWDED_HINT;
    return "the server's log may say more";
}

/* libpq gives a failed connection no result, so its SQLSTATE is only in the verbose message. */
static void explain_failure(PGconn *handle, const char *label, GError **error)
{
    const char *message = PQerrorMessage(handle);
    g_autoptr(GRegex) refusal = g_regex_new(":  ([0-9A-Z]{5}): (.*)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *cause = NULL;
    ErrorCode code = ERROR_FATAL;
    const char *hint = REACH_HINT;
    if (g_regex_match(refusal, message, 0, &match)) {
        g_autofree char *sqlstate = g_match_info_fetch(match, 1);
        cause = g_match_info_fetch(match, 2);
        code = postgres_error_class(sqlstate);
        hint = refusal_hint(sqlstate);
    } else {
        /* Each address that was tried has its own line; the last got furthest. */
        const char *last = g_strrstr(message, "connection to server ");
        const char *reason = last ? strstr(last, " failed: ") : NULL;
        reason = reason ? reason + strlen(" failed: ") : message;
        cause = g_strndup(reason, strcspn(reason, "\n"));
        if (PQconnectionNeedsPassword(handle))
            hint = PASSWORD_HINT;
        else if (g_regex_match_simple("Is the server running|server closed|SYSCALL|could not (send|receive)|Temporary",
                                      reason, G_REGEX_RAW, 0))
            code = ERROR_RETRY;
        else if (strstr(cause, "certificate verify failed"))
            hint =
                UNKNOWN_ISSUER_HINT ", or its PEM file as sslrootcert in the source URL; "
                                    "sslfactory=org.postgresql.ssl.NonValidatingFactory there accepts any certificate";
        else if (strstr(cause, "does not match host name"))
            hint = "use the host name that is in its certificate; sslmode=verify-ca with sslrootcert accepts any name";
        else if (strstr(cause, "invalid response to"))
            hint = "check the port in the source URL: what answers there is not PostgreSQL";
        else if (strstr(cause, "SSL") || strstr(cause, "certificate"))
            hint = "check sslmode and sslrootcert in the source URL, and the server's certificate";
    }
    g_set_error(error, AGENT_ERROR, code, "cannot connect to %s: %s\nhint: %s", label, cause, hint);
}

static void drop_notice(void *data G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

PGconn *postgres_connect(const Address *address, GError **error)
{
    const char *sites_trust = NULL;
    if (needs_sites_trust(address) && !(sites_trust = trust_pem_file(trust_default(), error)))
        return NULL;
    g_autoptr(PGconn) handle = start(address, sites_trust);
    PQsetNoticeProcessor(handle, drop_notice, NULL);
    PQsetErrorVerbosity(handle, PQERRORS_VERBOSE);
    const unsigned seconds = url_parameters_number(address->parameters, "connect_timeout", DEFAULT_CONNECT_SECONDS);
    if (!await_outcome(handle, seconds)) {
        socket_report_silence(address->label, seconds, error);
        return NULL;
    }
    if (PQstatus(handle) != CONNECTION_OK) {
        explain_failure(handle, address->label, error);
        return NULL;
    }
    PQsetErrorVerbosity(handle, PQERRORS_TERSE);
    return g_steal_pointer(&handle);
}
