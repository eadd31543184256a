#include "agent/database/connection.h"

#include "agent/database/conversion.h"
#include "agent/database/dialect.h"
#include "agent/database/export/dialect.h"
#include "agent/database/url_parameters.h"

Rows *rows_new(void)
{
    Rows *self = g_new0(Rows, 1);
    self->schema = schema_new();
    self->cells = g_ptr_array_new_with_free_func(g_free);
    return self;
}

void rows_free(Rows *self)
{
    schema_unref(self->schema);
    g_ptr_array_unref(self->cells);
    g_free(self);
}

static Connection *open_host(const Address *address, int index, GError **error)
{
    const Address *host = address->failover->addresses->pdata[index];
    Address one = *address;
    one.host = host->host;
    one.port = host->port;
    g_autoptr(Connection) self = address->driver->open(&one, error);
    /* As with MySQL's JDBC driver, an export must not write to a replica. */
    const bool reads_only = index > 0 && url_parameter_is(address->parameters, URL_STANDBY_IS_READ_ONLY, "true");
    if (self && reads_only && !connection_execute(self, "SET SESSION TRANSACTION READ ONLY", error))
        return NULL;
    return g_steal_pointer(&self);
}

static Connection *open_any_host(const Address *address, GError **error)
{
    Failover *failover = address->failover;
    const int count = (int)failover->addresses->len;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&failover->mutex);
    if (failover->chosen >= 0) {
        g_clear_pointer(&locker, g_mutex_locker_free);
        return open_host(address, failover->chosen, error);
    }
    g_autoptr(GError) first_cause = NULL;
    for (int i = 0; i < count; i++) {
        Connection *self = open_host(address, i, i == 0 ? &first_cause : NULL);
        if (self) {
            failover->chosen = i;
            return self;
        }
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&first_cause),
                               "none of the %d hosts let us in; the first: ", count);
    return NULL;
}

Connection *connection_open(const Address *address, GError **error)
{
    g_autoptr(Connection) self = (address->failover ? open_any_host : address->driver->open)(address, error);
    if (self && !connection_set_up_session(self, error)) {
        g_prefix_error(error, "cannot set up the session on %s: ", address->label);
        return NULL;
    }
    return g_steal_pointer(&self);
}

bool connection_set_up_session(Connection *self, GError **error)
{
    for (const char *const *setting = self->dialect->session_settings; *setting; setting++)
        if (!connection_execute(self, *setting, error))
            return false;
    return true;
}

bool connection_execute(Connection *self, const char *sql, GError **error)
{
    g_autoptr(Rows) rows = connection_query(self, sql, error);
    return rows != NULL;
}

bool connection_execute_on_all(Connection **connections, size_t count, const char *sql, GError **error)
{
    if (count > 0 && connections[0]->driver->execute_on_all)
        return connections[0]->driver->execute_on_all(connections, count, sql, error);
    for (size_t i = 0; i < count; i++) {
        if (!connection_execute(connections[i], sql, error))
            return false;
    }
    return true;
}

Rows *connection_query(Connection *self, const char *sql, GError **error)
{
    return self->driver->query(self, sql, error);
}

GPtrArray *results_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)rows_free);
}

bool connection_query_each(Connection *self, const char *const *statements, GPtrArray *results, GError **error)
{
    if (self->driver->query_each)
        return self->driver->query_each(self, statements, results, error);
    for (; *statements; statements++) {
        Rows *rows = connection_query(self, *statements, error);
        if (!rows)
            return false;
        g_ptr_array_add(results, rows);
    }
    return true;
}

Schema *connection_describe(Connection *self, const char *select, GError **error)
{
    return self->driver->describe(self, select, error);
}

Reader *connection_read(Connection *self, const char *select, Schema *schema, GError **error)
{
    const Dialect *dialect = self->dialect;
    g_autofree char *exact = NULL;
    if (dialect->exact_select && !(exact = dialect->exact_select(self, select, schema, error)))
        return NULL;
    g_autoptr(Schema) input = conversion_input(schema, dialect->loosely_typed);
    Reader *reader = self->driver->read(self, exact ? exact : select, input ? input : schema, error);
    return reader && input ? conversion_reader_new(reader, input) : reader;
}

bool connection_still_answers(Connection *self)
{
    g_autoptr(Rows) rows = query_printf(self, NULL, "SELECT 1%s", self->dialect->exporting->from_nothing);
    return rows != NULL;
}

void connection_interrupt(Connection *self)
{
    self->driver->interrupt(self);
}

void connection_close(Connection *self)
{
    self->driver->close(self);
}
