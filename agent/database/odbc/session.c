#include "agent/database/dialect.h"
#include "agent/database/odbc/diagnostics.h"
#include "agent/database/odbc/vendor.h"

#define CANCEL_DELAY (50 * G_TIME_SPAN_MILLISECOND)
#define CANCEL_INTERVAL (500 * G_TIME_SPAN_MILLISECOND)

char *odbc_session_info(const OdbcSession *self, SQLUSMALLINT item)
{
    char text[256] = "";
    SQLSMALLINT length = 0;
    SQLGetInfo(self->handle, item, text, sizeof text - 1, &length);
    return g_strdup(text);
}

static Attributes *attributes_for(const Address *address, GError **error)
{
    if (address->vendor)
        return address->vendor->attributes(address, error);
    if (address->sqlite_path)
        return odbc_sqlite_attributes(address->sqlite_path, error);
    Attributes *attributes = attributes_parse(address->connection_string, error);
    if (attributes && address->username)
        attributes_set(attributes, "UID", address->username);
    /* Outside braces, psqlODBC would decode '+' and '%'. */
    if (attributes && address->password)
        attributes_set_in_braces(attributes, "PWD", address->password);
    return attributes;
}

static bool allocate_handles(OdbcSession *self, const Address *address, GError **error)
{
    odbc_settle_paths();
    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &self->environment)) ||
        !SQL_SUCCEEDED(SQLSetEnvAttr(self->environment, SQL_ATTR_ODBC_VERSION, (SQLPOINTER)SQL_OV_ODBC3, 0)) ||
        !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_DBC, self->environment, &self->handle)))
        return fail(error, ERROR_FATAL, "cannot start the ODBC driver manager");
    const uintptr_t seconds = address->vendor
                                  ? url_parameters_number(address->parameters, "connect_timeout", ODBC_CONNECT_SECONDS)
                                  : ODBC_CONNECT_SECONDS;
    SQLSetConnectAttr(self->handle, SQL_ATTR_LOGIN_TIMEOUT, (SQLPOINTER)seconds, 0);
    return true;
}

static bool connect_as(OdbcSession *self, const OdbcProfile *profile, Attributes *attributes, GError **error)
{
    if (self->is_connected)
        SQLDisconnect(self->handle);
    self->profile = profile;
    if (profile->configure)
        profile->configure(attributes);
    if (!attributes_suit_braces(attributes, profile->braces, error))
        return false;
    g_free(self->connection_string);
    self->connection_string = attributes_to_string(attributes);
    char *text = self->connection_string;
    g_autofree SQLWCHAR *utf16 =
        profile->connects_by_utf16 && !g_str_is_ascii(text) ? g_utf8_to_utf16(text, -1, NULL, NULL, NULL) : NULL;
    const SQLRETURN result =
        utf16 ? SQLDriverConnectW(self->handle, NULL, utf16, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT)
              : SQLDriverConnect(self->handle, NULL, (SQLCHAR *)text, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT);
    self->is_connected = SQL_SUCCEEDED(result);
    return self->is_connected || odbc_fail_to_connect(self, error);
}

/* For a driver that lacks the wide functions, unixODBC stands in, and drops what the locale cannot spell. */
static bool garbles_utf16(const OdbcSession *self)
{
    SQLWCHAR sent[] = {'\'', 0x4f60, '\'', 0};
    SQLWCHAR echo[16] = {0};
    SQLINTEGER length = 0;
    return SQL_SUCCEEDED(SQLNativeSqlW(self->handle, sent, SQL_NTS, echo, G_N_ELEMENTS(echo) / 2, &length)) &&
           echo[1] != sent[1];
}

static bool connect_by_profile(OdbcSession *self, Attributes *attributes, GError **error)
{
    g_autofree char *library = attributes_library(attributes);
    if (!connect_as(self, odbc_profile_for_library(library), attributes, error))
        return false;
    /* A file DSN or a renamed library hides the driver until it answers. */
    g_autofree char *loaded = odbc_session_info(self, SQL_DRIVER_NAME);
    const OdbcProfile *actual = odbc_profile_for_library(loaded);
    return self->profile->library || !actual->library || connect_as(self, actual, attributes, error);
}

OdbcSession *odbc_session_open(const Address *address, GError **error)
{
    g_autoptr(OdbcSession) self = g_new0(OdbcSession, 1);
    self->base.driver = &odbc_driver;
    self->label = g_strdup(address->label);
    self->cursor_name = g_strdup_printf("agent_%08x%08x%08x", g_random_int(), g_random_int(), g_random_int());
    if (address->vendor && address->vendor->explain_outage)
        self->outage_hint = address->vendor->explain_outage(address);
    g_mutex_init(&self->lock);
    g_cond_init(&self->statement_ended);

    g_autoptr(Attributes) attributes = attributes_for(address, error);
    if (!attributes || !allocate_handles(self, address, error) || !connect_by_profile(self, attributes, error))
        return NULL;
    const OdbcProfile *profile = self->profile;
    if (profile->cancels_by_idle && !SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, self->handle, &self->idle))) {
        odbc_fail_to_connect(self, error);
        return NULL;
    }
    g_autofree char *product = odbc_session_info(self, SQL_DBMS_NAME);
    self->base.dialect = dialect_for_product(product);
    self->base.holds_whole_result = profile->holds_whole_result && profile->holds_whole_result(self, attributes);
    self->uses_utf16 = !profile->speaks_utf8 && !garbles_utf16(self);
    return g_steal_pointer(&self);
}

void odbc_session_close(OdbcSession *self)
{
    if (self->canceller)
        g_thread_join(self->canceller);
    if (self->idle)
        SQLFreeHandle(SQL_HANDLE_STMT, self->idle);
    if (self->is_in_transaction) /* Some drivers would commit it, and others would not disconnect. */
        SQLEndTran(SQL_HANDLE_DBC, self->handle, SQL_ROLLBACK);
    if (self->is_connected)
        SQLDisconnect(self->handle);
    if (self->handle)
        SQLFreeHandle(SQL_HANDLE_DBC, self->handle);
    if (self->environment)
        SQLFreeHandle(SQL_HANDLE_ENV, self->environment);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->statement_ended);
    g_free(self->label);
    g_free(self->connection_string);
    g_free(self->cursor_name);
    g_free(self);
}

/* A thread that is not stuck in the driver sees the flag by itself within the first delay. A request to cancel is
 * lost if it overtakes its statement, so it is repeated. */
static void *cancel_until_ended(void *data)
{
    OdbcSession *self = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    int64_t deadline = g_get_monotonic_time() + CANCEL_DELAY;
    while (self->running) {
        if (g_cond_wait_until(&self->statement_ended, &self->lock, deadline) || !self->running)
            continue;
        SQLCancel(self->idle ? self->idle : self->running);
        if (self->profile->cancel)
            self->profile->cancel(self);
        deadline = g_get_monotonic_time() + CANCEL_INTERVAL;
    }
    return NULL;
}

void odbc_session_interrupt(OdbcSession *self)
{
    /* SQLCancel may open a connection of its own, so it gets a thread. */
    if (g_atomic_int_compare_and_exchange(&self->interrupted, false, true))
        self->canceller = g_thread_new("odbc-cancel", cancel_until_ended, self);
}

bool odbc_session_check(OdbcSession *self, GError **error)
{
    return !g_atomic_int_get(&self->interrupted) || fail(error, ERROR_CANCELLED, "%s: interrupted", self->label);
}
