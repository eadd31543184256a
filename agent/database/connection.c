#include "agent/database/connection.h"

#include "agent/database/conversion.h"
#include "agent/database/dialect.h"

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

Connection *connection_open(const Address *address, GError **error)
{
    g_autoptr(Connection) self = address->driver->open(address, error);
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

void connection_interrupt(Connection *self)
{
    self->driver->interrupt(self);
}

void connection_close(Connection *self)
{
    self->driver->close(self);
}
