#include "formats/widening.h"

static int whole_digits(Type type)
{
    static const int of_integers[] = {[TYPE_TINYINT] = 3, [TYPE_SMALLINT] = 5, [TYPE_INT] = 10, [TYPE_BIGINT] = 19};
    return type_is_integer(type) ? of_integers[type.id] : type.precision - type.scale;
}

bool type_holds(Type wide, Type narrow)
{
    if (wide.id == TYPE_DECIMAL && (narrow.id == TYPE_DECIMAL || type_is_integer(narrow)))
        return wide.scale >= narrow.scale && whole_digits(wide) >= whole_digits(narrow);
    if (wide.id == narrow.id)
        return wide.scale >= narrow.scale;
    if (type_is_integer(wide))
        return (type_is_integer(narrow) && narrow.id < wide.id) ||
               (narrow.id == TYPE_DECIMAL && narrow.scale == 0 && narrow.precision < whole_digits(wide));
    return (wide.id == TYPE_DOUBLE && narrow.id == TYPE_FLOAT) ||
           (wide.id == TYPE_TIMESTAMP && narrow.id == TYPE_DATE) ||
           (wide.id == TYPE_STRING && narrow.id != TYPE_BINARY);
}

Type type_in_format(Type type, FormatId format)
{
    const Format *file_format = format_get(format);
    return file_format->type_in_file ? file_format->type_in_file(type) : type;
}

bool type_widens(Type from, Type to, const FileLayout *layout)
{
    const FormatId format = layout->format;
    if (!type_holds(to, from))
        return false;
    /* Such files do not say how their values are stored. */
    if (*layout->record_class)
        return from.id == to.id || (type_is_integer(from) && to.id <= TYPE_INT);
    /* Avro has fine timestamps as strings. */
    if (from.id == to.id)
        return type_in_format(from, format).id == type_in_format(to, format).id;
    /* The shortest text of a float spells another number as a double. */
    if (from.id == TYPE_FLOAT)
        return to.id == TYPE_DOUBLE && !layout_is_delimited(layout);
    if (!type_is_integer(from) || type_is_integer(to))
        return type_is_integer(from);
    if (layout_is_delimited(layout) && to.id == TYPE_STRING)
        return g_str_equal(layout->text.null_string, layout->text.null_non_string);
    return format != FORMAT_AVRO;
}
