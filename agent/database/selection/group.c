#include "agent/database/selection/private.h"

static void append_sort_key(GString *order, const Dialect *dialect, const Field *field)
{
    g_autofree char *name = quote_identifier(dialect, field->source_name);
    const bool is_text = field->source_type.id == TYPE_STRING && dialect->as_bytes[0];
    g_string_append_printf(order, "%s%s%s%s", order->len > 0 ? ", " : "ORDER BY ", is_text ? dialect->as_bytes[0] : "",
                           name, is_text ? dialect->as_bytes[1] : "");
}

bool selection_group(Selection *self, Connection *connection, char *const *columns, unsigned count, GError **error)
{
    g_autofree char *select = selection_sql(self);
    g_autoptr(Schema) schema = connection_describe(connection, select, error);
    if (!schema)
        return false;
    g_autoptr(GString) order = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        const int place = schema_find(schema, columns[i]);
        if (place >= 0)
            append_sort_key(order, self->dialect, &schema->fields[place]);
    }
    if (order->len == 0)
        return true;

    Select *outermost = selection_outermost(self);
    if (!outermost->list)
        outermost->list = g_strdup("*");
    outermost->order = g_strdup(order->str);
    return true;
}
