#include "agent/database/mysql/load.h"
#include "agent/database/socket.h"
#include "agent/database/url_parameters.h"
#include "agent/net/trust.h"

#include <errmsg.h>
#include <mysqld_error.h>

#define LARGEST_PACKET (1UL << 30)

/* The ways to log in that never show the server the password itself, or only encrypted. */
#define HASHING_PLUGINS                                                                                                \
    "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec,auth_gssapi_client"

#define TLS_HINT "check ssl-mode and ssl-ca in the source URL, and that the server's certificate names this host"

static bool uses_tcp(const Address *address)
{
    return !url_parameter(address, "socket") && (address->host || address->port);
}

static bool needs_tls(const Address *address)
{
    const char *mode = url_parameter(address, "ssl-mode");
    return !g_str_equal(mode, "disabled") && !g_str_equal(mode, "preferred");
}

static bool set_trust(MYSQL *handle, const Address *address, GError **error)
{
    if (url_parameter(address, "ssl-ca") || !g_str_has_prefix(url_parameter(address, "ssl-mode"), "verify"))
        return true;
    const char *file = trust_pem_file(trust_default(), error);
    if (file)
        mysql_options(handle, MYSQL_OPT_SSL_CA, file);
    return file != NULL;
}

static void set_tls(MYSQL *handle, const Address *address)
{
    static const struct {
        const char *key;
        enum mysql_option option;
    } passed_on[] = {
        {"ssl-ca", MYSQL_OPT_SSL_CA},
        {"ssl-cert", MYSQL_OPT_SSL_CERT},
        {"ssl-key", MYSQL_OPT_SSL_KEY},
        {"tls-version", MARIADB_OPT_TLS_VERSION},
        {"server-public-key", MYSQL_SERVER_PUBLIC_KEY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++) {
        if (url_parameter(address, passed_on[i].key))
            mysql_options(handle, passed_on[i].option, url_parameter(address, passed_on[i].key));
    }
    /* One switch checks the certificate and the host's name, and is all that keeps the library from logging in
     * without TLS. So verify_ca does both checks too. */
    const char *mode = url_parameter(address, "ssl-mode");
    const my_bool verify = g_str_has_prefix(mode, "verify") || url_parameter(address, "ssl-ca");
    const my_bool offer = needs_tls(address) || (g_str_equal(mode, "preferred") && uses_tcp(address));
    mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &offer);
    mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
    if (!verify && uses_tcp(address))
        mysql_options(handle, MARIADB_OPT_RESTRICTED_AUTH, HASHING_PLUGINS);
}

static void set_options(MYSQL *handle, const Address *address, unsigned seconds)
{
    /* Left to itself, the library takes "localhost" to mean its default socket, whatever the port. */
    const unsigned protocol = uses_tcp(address) ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){true});
    my_offer_no_files(handle);
    mysql_options(handle, MYSQL_OPT_RECONNECT, &(my_bool){false});
    mysql_options(handle, MYSQL_OPT_MAX_ALLOWED_PACKET, &(size_t){LARGEST_PACKET});
    mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "agent");
#ifdef AGENT_RELOCATABLE
    /* Logging in to MySQL 8 takes a plugin. The loader reads $ORIGIN as the library's own folder. */
    if (!g_getenv("MARIADB_PLUGIN_DIR"))
        mysql_options(handle, MYSQL_PLUGIN_DIR, "$ORIGIN/mariadb");
#endif
    set_tls(handle, address);
}

static void explain_failure(MYSQL *handle, const Address *address, GError **error)
{
    const unsigned number = mysql_errno(handle);
    ErrorCode code = my_error_class(number) == ERROR_RETRY ? ERROR_RETRY : ERROR_FATAL;
    const char *cause = mysql_error(handle);
    const char *hint = REACH_HINT;
    switch (number) {
    case CR_CONNECTION_ERROR: /* Over TCP, the library's message ends in an errno left from an earlier call. */
        cause = uses_tcp(address) ? "the connection was refused, or the host is out of reach" : cause;
        break;
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
        hint = PASSWORD_HINT;
        break;
    case ER_BAD_DB_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
        hint = "check the database's name at the end of the source URL, and that the user may read it";
        break;
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED:
        hint = CROWDED_HINT;
        break;
    case CR_PLUGIN_NOT_ALLOWED:
        hint = "this login sends the password itself, which needs ssl-mode=verify_identity or a socket";
        break;
    case CR_SSL_CONNECTION_ERROR:
        code = ERROR_FATAL;
        hint = strstr(cause, "self-signed") || strstr(cause, "issuer") ? UNKNOWN_ISSUER_HINT
                   ", or its PEM file as ssl-ca in the source URL; trustServerCertificate=true there accepts any "
                   "certificate"
                                                                       : TLS_HINT;
        break;
    default:
        break;
    }
    g_set_error(error, AGENT_ERROR, code, "cannot connect to %s: %s\nhint: %s", address->label, cause, hint);
}

MYSQL *my_connect(const Address *address, GError **error)
{
    g_autoptr(MYSQL) handle = mysql_init(NULL);
    const unsigned seconds = url_parameters_number(address->parameters, "connect-timeout", DEFAULT_CONNECT_SECONDS);
    const int64_t deadline = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
    set_options(handle, address, seconds);
    if (!set_trust(handle, address, error))
        return NULL;
    if (!mysql_real_connect(handle, uses_tcp(address) ? address->host : NULL, address->username, address->password,
                            address->database, address->port, url_parameter(address, "socket"),
                            CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS)) {
        if (my_error_class(mysql_errno(handle)) == ERROR_RETRY && g_get_monotonic_time() >= deadline)
            socket_report_silence(address->label, seconds, error);
        else
            explain_failure(handle, address, error);
        return NULL;
    }
    /* Unless it verifies, the library goes on in plain text with a server that offers no TLS. */
    if (needs_tls(address) && !mysql_get_ssl_cipher(handle)) {
        g_set_error(error, AGENT_ERROR, ERROR_FATAL, "cannot connect to %s: the server offers no TLS\nhint: " TLS_HINT,
                    address->label);
        return NULL;
    }
    return g_steal_pointer(&handle);
}
