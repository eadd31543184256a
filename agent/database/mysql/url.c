/* Leaves these in Address.parameters: "socket", "connect-timeout" (seconds), "ssl-ca", "ssl-cert", "ssl-key",
 * "tls-version", "server-public-key", and always "ssl-mode": disabled, preferred, required, verify_ca or
 * verify_identity. Also the URL_... keys of url_parameters.h. */
#include "agent/database/url_parameters.h"

#define MODES "disabled|preferred|required|verify_ca|verify_identity"
#define MARIADB_MODES "disable|trust|verify-ca|verify-full"
#define UTF8_ONLY .values = "utf-?8|utf8mb4", .hint = "remove it: text is always read as UTF-8"
#define UTC_NAMES "(Etc/)?(UTC|GMT)|[+]00:00"
#define ZONE_HINT "remove it: a DATETIME is read as stored, and a TIMESTAMP in UTC"
#define PEM_ONLY                                                                                                       \
    .values = "",                                                                                                      \
    .hint =                                                                                                            \
        "name a trust store as 'ca-file' in the site file, and a client's key as PEM files in ssl-cert and ssl-key"

static const UrlParameter known[] = {
    {.name = "user", .key = "user"},
    {.name = "password", .key = "password"},
    {.name = "socket", .key = "socket"},
    {.name = "localSocket", .key = "socket"},
    {.name = "unix_socket", .key = "socket"},
    {.name = "connect-timeout", .key = "connect-timeout", .values = URL_NUMBER},
    {.name = "connect_timeout", .key = "connect-timeout", .values = URL_NUMBER},
    {.name = "connectTimeout", .key = "connect-millis", .values = URL_NUMBER},

    {.name = "ssl-mode", .key = "ssl-mode", .values = MODES},
    {.name = "sslMode", .key = "ssl-mode", .values = MODES "|" MARIADB_MODES},
    {.name = "ssl", .key = "ssl", .values = URL_BOOLEAN},
    {.name = "useSSL", .key = "ssl", .values = URL_BOOLEAN},
    {.name = "requireSSL", .key = "require", .values = URL_BOOLEAN},
    {.name = "verifyServerCertificate", .key = "verify", .values = URL_BOOLEAN},
    {.name = "trustServerCertificate", .key = "trust", .values = URL_BOOLEAN},
    {.name = "ssl-ca", .key = "ssl-ca"},
    {.name = "serverSslCert", .key = "ssl-ca"},
    {.name = "ssl-cert", .key = "ssl-cert"},
    {.name = "ssl-key", .key = "ssl-key"},
    {.name = "tls-version", .key = "tls-version"},
    {.name = "tlsVersions", .key = "tls-version"},
    {.name = "enabledTLSProtocols", .key = "tls-version"},
    {.name = "serverRSAPublicKeyFile", .key = "server-public-key"},
    {.name = "trustCertificateKeyStoreUrl", PEM_ONLY},
    {.name = "clientCertificateKeyStoreUrl", PEM_ONLY},

    {.name = "tinyInt1isBit", .key = URL_TINYINT_IS_BOOLEAN, .values = URL_BOOLEAN},
    {.name = "zeroDateTimeBehavior", .key = URL_ZERO_DATES, .values = "exception|convertToNull|convert_to_null"},
    {.name = "serverTimezone", .key = URL_SERVER_ZONE},
    {.name = "useLegacyDatetimeCode", .key = "legacy-times", .values = URL_BOOLEAN},
    {.name = "failOverReadOnly", .key = URL_STANDBY_IS_READ_ONLY, .values = URL_BOOLEAN},

    /* Accepted where they ask for what happens anyway. */
    {.name = "allowPublicKeyRetrieval", .values = "true", .hint = "use ssl-mode or serverRSAPublicKeyFile instead"},
    {.name = "characterEncoding", UTF8_ONLY},
    {.name = "characterSetResults", UTF8_ONLY},
    {.name = "charset", UTF8_ONLY},
    {.name = "connectionTimeZone", .values = UTC_NAMES, .hint = ZONE_HINT},
    {.name = "yearIsDateType", .values = "false", .hint = "remove it: YEAR is read as a number"},
    {.name = "transformedBitIsBoolean", .values = URL_BOOLEAN},
    {.name = "allowLoadLocalInfile", .values = URL_BOOLEAN},
    {.name = "allowUrlInLocalInfile", .values = URL_BOOLEAN},
    {.name = "jdbcCompliantTruncation", .values = "true", .hint = "remove it: no value is ever cut to fit"},
    {.name = "useTimezone", .values = "false", .hint = "remove it: a DATETIME is read as stored"},
    {.name = "sessionVariables", .values = "", .hint = "put a SET statement in the source's init-sql"},

    /* These tune the JDBC drivers' own workings. */
    {.name = "allowMultiQueries"},
    {.name = "alwaysSendSetIsolation"},
    {.name = "autoReconnect"},
    {.name = "autoReconnectForPools"},
    {.name = "cacheCallableStmts"},
    {.name = "cachePrepStmts"},
    {.name = "cacheResultSetMetadata"},
    {.name = "cacheServerConfiguration"},
    {.name = "defaultFetchSize"},
    {.name = "dontTrackOpenResources"},
    {.name = "elideSetAutoCommits"},
    {.name = "initialTimeout"},
    {.name = "interactiveClient"},
    {.name = "loadBalanceStrategy"},
    {.name = "logger"},
    {.name = "maintainTimeStats"},
    {.name = "maxAllowedPacket"},
    {.name = "maxReconnects"},
    {.name = "netTimeoutForStreamingResults"},
    {.name = "nullCatalogMeansCurrent"},
    {.name = "nullNamePatternMatchesAll"},
    {.name = "permitMysqlScheme"},
    {.name = "prepStmtCacheSize"},
    {.name = "prepStmtCacheSqlLimit"},
    {.name = "profileSQL"},
    {.name = "queriesBeforeRetryMaster"},
    {.name = "relaxAutoCommit"},
    {.name = "retriesAllDown"},
    {.name = "rewriteBatchedStatements"},
    {.name = "secondsBeforeRetryMaster"},
    {.name = "socketTimeout"},
    {.name = "tcpKeepAlive"},
    {.name = "tcpNoDelay"},
    {.name = "tcpRcvBuf"},
    {.name = "tcpSndBuf"},
    {.name = "useAffectedRows"},
    {.name = "useBatchMultiSend"},
    {.name = "useBulkStmts"},
    {.name = "useCompression"},
    {.name = "useCursorFetch"},
    {.name = "useInformationSchema"},
    {.name = "useJDBCCompliantTimezoneShift"},
    {.name = "useLocalSessionState"},
    {.name = "useOldAliasMetadataBehavior"},
    {.name = "useReadAheadInput"},
    {.name = "useServerPrepStmts"},
    {.name = "useUnbufferedInput"},
    {.name = "useUnicode"},
    {0},
};

static bool asks_for_tls(GHashTable *parameters)
{
    return url_parameter_is(parameters, "ssl", "true") || url_parameter_is(parameters, "require", "true") ||
           url_parameter_is(parameters, "verify", "true") || url_parameter_is(parameters, "trust", "false") ||
           g_hash_table_contains(parameters, "ssl-ca") || g_hash_table_contains(parameters, "ssl-cert");
}

/* To MySQL's own clients, "required" accepts any certificate. Here that has to be said in so many words. */
static bool accepts_any_certificate(GHashTable *parameters)
{
    return (url_parameter_is(parameters, "ssl-mode", "trust") || url_parameter_is(parameters, "trust", "true") ||
            url_parameter_is(parameters, "verify", "false")) &&
           !url_parameter_is(parameters, "verify", "true") && !g_hash_table_contains(parameters, "ssl-ca");
}

static const char *named_mode(GHashTable *parameters)
{
    static const char *const synonyms[][2] = {
        {"disable", "disabled"}, {"trust", "required"}, {"verify-ca", "verify_ca"}, {"verify-full", "verify_identity"}};
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++) {
        if (url_parameter_is(parameters, "ssl-mode", synonyms[i][0]))
            return synonyms[i][1];
    }
    const char *mode = g_hash_table_lookup(parameters, "ssl-mode");
    return !mode && url_parameter_is(parameters, "ssl", "false") ? "disabled" : mode;
}

/* Sqoop's driver, Connector/J 5.1, shifts nothing by serverTimezone unless it is told to. */
static bool settle_zone(GHashTable *parameters, GError **error)
{
    g_autofree char *legacy = url_parameters_take(parameters, "legacy-times");
    const char *zone = g_hash_table_lookup(parameters, URL_SERVER_ZONE);
    if (!zone || g_regex_match_simple("^(" UTC_NAMES ")$", zone, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        g_hash_table_remove(parameters, URL_SERVER_ZONE);
        return true;
    }
    return g_strcmp0(legacy, "false") != 0 ||
           fail(error, ERROR_FATAL,
                "URL parameter 'serverTimezone' would shift times, with useLegacyDatetimeCode=false\nhint: " ZONE_HINT);
}

static bool settle(GHashTable *parameters, const char *scheme, GError **error)
{
    if (!settle_zone(parameters, error))
        return false;
    const unsigned millis = url_parameters_number(parameters, "connect-millis", 0);
    if (millis)
        g_hash_table_insert(parameters, g_strdup("connect-timeout"), g_strdup_printf("%u", (millis + 999) / 1000));

    if (url_parameter_is(parameters, URL_ZERO_DATES, "exception"))
        g_hash_table_remove(parameters, URL_ZERO_DATES);
    if (g_str_has_prefix(scheme, "jdbc:mysql") && !g_hash_table_contains(parameters, URL_STANDBY_IS_READ_ONLY))
        url_parameters_set(parameters, URL_STANDBY_IS_READ_ONLY, "true");

    const bool asked = asks_for_tls(parameters);
    const char *mode = named_mode(parameters);
    if (mode && asked && (g_str_equal(mode, "disabled") || g_str_equal(mode, "preferred")))
        return fail(error, ERROR_FATAL,
                    "the source URL both asks for TLS and allows plain text\nhint: say it once, with ssl-mode");
    if (!mode)
        mode = asked ? "required" : "preferred";
    if (g_str_equal(mode, "required") && !accepts_any_certificate(parameters))
        mode = "verify_identity";
    url_parameters_set(parameters, "ssl-mode", mode);

    static const char *const folded[] = {"connect-millis", "ssl", "require", "verify", "trust"};
    for (size_t i = 0; i < G_N_ELEMENTS(folded); i++)
        g_hash_table_remove(parameters, folded[i]);
    return true;
}

const UrlRules mysql_url_rules = {known, settle};
