#pragma once
#include "formats/format.h"

static inline bool type_is_integer(Type type)
{
    return type.id >= TYPE_TINYINT && type.id <= TYPE_BIGINT;
}

/* Whether every value of `narrow` is also one of `wide`. */
bool type_holds(Type wide, Type narrow);

/* Whether files written with `from` give the same values when Hive, or we, read them as `to`. */
bool type_widens(Type from, Type to, const FileLayout *layout);

/* The type that readers of a `format` file see in a column of `type`. */
Type type_in_format(Type type, FormatId format);
