#include "formats/thrift/thrift.h"

const ThriftValue *thrift_field(const ThriftValue *parent, int id, ThriftType type)
{
    if (!parent || parent->type != THRIFT_STRUCT)
        return NULL;
    const ThriftValue *field = parent->items;
    while (field && (field->id != id || field->type != type))
        field = field->next;
    return field;
}

int64_t thrift_integer(const ThriftValue *parent, int id, int64_t if_absent)
{
    static const ThriftType types[] = {THRIFT_I32, THRIFT_I64, THRIFT_BOOL, THRIFT_I16, THRIFT_BYTE};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const ThriftValue *field = thrift_field(parent, id, types[i]);
        if (field)
            return field->integer;
    }
    return if_absent;
}

char *thrift_dup_string(const ThriftValue *parent, int id)
{
    const ThriftValue *field = thrift_field(parent, id, THRIFT_STRING);
    return field ? g_utf8_make_valid(field->bytes, field->size) : NULL;
}

const ThriftValue *thrift_list(const ThriftValue *parent, int id, ThriftType item_type, size_t *out_count)
{
    const ThriftValue *list = thrift_field(parent, id, THRIFT_LIST);
    *out_count = list && list->size > 0 && list->items->type == item_type ? list->size : 0;
    return *out_count > 0 ? list->items : NULL;
}
