#pragma once
#include "formats/batch.h"

/* The ValueParsers behind value_parser(). */
bool parse_tinyint(Column *column, size_t row, const char *text, size_t size);
bool parse_smallint(Column *column, size_t row, const char *text, size_t size);
bool parse_int(Column *column, size_t row, const char *text, size_t size);
bool parse_bigint(Column *column, size_t row, const char *text, size_t size);
bool parse_decimal(Column *column, size_t row, const char *text, size_t size);
bool parse_wide_decimal(Column *column, size_t row, const char *text, size_t size);
bool parse_float(Column *column, size_t row, const char *text, size_t size);
bool parse_double(Column *column, size_t row, const char *text, size_t size);
bool parse_date(Column *column, size_t row, const char *text, size_t size);
bool parse_time(Column *column, size_t row, const char *text, size_t size);
bool parse_timestamp(Column *column, size_t row, const char *text, size_t size);
