#pragma once
#include "formats/schema.h"

/* Avro has no small integers, and Hive reads neither its times nor its timestamps finer than milliseconds. */
Type avro_type_in_file(Type type);

/* The record's schema as JSON, in Sqoop's shape. `table_name` is NULL for a query. */
char *avro_schema_text(const Schema *schema, const char *table_name, GError **error);
