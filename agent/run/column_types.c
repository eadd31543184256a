#include "agent/run/column_types.h"

#include "agent/database/sql/table.h"

static bool refuse_column(const Schema *schema, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) names = names_new();
    for (size_t i = 0; i < schema->count; i++)
        g_ptr_array_add(names, g_strdup(schema->fields[i].source_name));
    return fail_no_column("column-types: the source", typed, names_of(names), error);
}

bool column_types_apply(const Job *job, G_GNUC_UNUSED FormatId format, Schema *schema, GError **error)
{
    for (const Pair *pair = job->column_types; pair && pair < job->column_types + job->column_types_count; pair++) {
        const int index = schema_find(schema, pair->name);
        if (index < 0)
            return refuse_column(schema, pair->name, error);
        if (!type_from_string(pair->value, &schema->fields[index].type, error))
            return false;
    }
    return true;
}
