#include "formats/parquet/leaf.h"

static const Leaf leaves[] = {
    [TYPE_BOOLEAN] = {.physical = PHYSICAL_BOOLEAN, 1},
    [TYPE_TINYINT] = {.physical = PHYSICAL_INT32, 4, LOGICAL_INTEGER, CONVERTED_INT_8},
    [TYPE_SMALLINT] = {.physical = PHYSICAL_INT32, 4, LOGICAL_INTEGER, CONVERTED_INT_16},
    [TYPE_INT] = {.physical = PHYSICAL_INT32, 4},
    [TYPE_BIGINT] = {.physical = PHYSICAL_INT64, 8},
    [TYPE_FLOAT] = {.physical = PHYSICAL_FLOAT, 4},
    [TYPE_DOUBLE] = {.physical = PHYSICAL_DOUBLE, 8},
    /* Hive 2 and 3 refuse decimals that are stored as integers. */
    [TYPE_DECIMAL] = {.physical = PHYSICAL_FIXED_LEN_BYTE_ARRAY, 0, LOGICAL_DECIMAL, CONVERTED_DECIMAL},
    [TYPE_STRING] = {.physical = PHYSICAL_BYTE_ARRAY, 4, LOGICAL_STRING, CONVERTED_UTF8},
    [TYPE_BINARY] = {.physical = PHYSICAL_BYTE_ARRAY, 4},
    [TYPE_DATE] = {.physical = PHYSICAL_INT32, 4, LOGICAL_DATE, CONVERTED_DATE},
    [TYPE_TIME] = {.physical = PHYSICAL_BYTE_ARRAY, 4, LOGICAL_STRING, CONVERTED_UTF8},
    [TYPE_TIMESTAMP] = {.physical = PHYSICAL_INT64, 8, LOGICAL_TIMESTAMP, CONVERTED_TIMESTAMP_MICROS},
    [TYPE_TIMESTAMPTZ] = {.physical = PHYSICAL_INT64, 8, LOGICAL_TIMESTAMP, CONVERTED_TIMESTAMP_MICROS},
};

static unsigned decimal_width(unsigned precision)
{
    UInt128 limit = 1;
    for (unsigned i = 0; i < precision; i++)
        limit *= 10;
    unsigned width = 1;
    while ((limit - 1) >> (8 * width - 1) != 0)
        width++;
    return width;
}

Leaf leaf_of_field(const Field *field, bool int96_timestamps)
{
    Leaf leaf = leaves[field->type.id];
    if (int96_timestamps && type_is_timestamp(field->type))
        leaf = (Leaf){.physical = PHYSICAL_INT96, .width = 12};
    if (field->type.id == TYPE_DECIMAL)
        leaf.width = decimal_width(field->type.precision);
    leaf.name = field->name;
    leaf.type = field->type;
    return leaf;
}
