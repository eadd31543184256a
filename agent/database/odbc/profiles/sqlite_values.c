/* What arrives for a value. Everything that is not its own text starts as a blob does:
 *
 *   X'HEX'                    a blob, as the driver spells it
 *   X'large SLOT              a long value that was set aside
 *   X'real MANTISSA EXPONENT  a REAL: MANTISSA * 2^(EXPONENT - 60)
 *   X'text A HEX              text in the database's encoding, which A, the letter 'a' in hex, tells */
#include "agent/database/odbc/profiles/sqlite_values.h"

#include "agent/database/odbc/columns.h"
#include "agent/database/odbc/profiles/sqlite_memory.h"
#include "formats/value/print.h"

#include <math.h>
#include <stdlib.h>

#define MANTISSA_SHIFT 60
#define NUMBER_BYTES 64

/* In these templates, @ is the column. */
#define EXPONENT "min(CAST(log2(abs(@)) AS INTEGER), 1023)"

/* SQLite's own printing is not exact at any number of digits, but scaling by a power of two is. */
#define ANY_REAL                                                                                                       \
    " WHEN @ = 0 THEN iif(atan2(@, -1) < 0, '-0.0', '0.0')"                                                            \
    " ELSE 'X''real ' || CAST(@ / pow(2, " EXPONENT ") * (1 << 60) AS INTEGER) || ' ' || " EXPONENT

/* Most REALs are the double nearest to a short decimal, which is cheaper to print and to parse. */
#define SHORT_REAL                                                                                                     \
    " WHEN abs(@) BETWEEN 1e-4 AND 1e11 AND round(@ * 1e4) / 1e4 = @ THEN CAST(round(@ * 1e4) AS INTEGER) || 'e-4'"

#define TEXT                                                                                                           \
    " WHEN 'text' THEN iif(instr(@, char(0)) OR @ COLLATE BINARY BETWEEN 'X''' AND 'X(',"                              \
    " 'X''text ' || hex('a') || ' ' || hex(@), @)"

/* A view can put an integer that no double equals into a REAL column. This makes its text no number. */
#define EXACT_INTEGER " WHEN 'integer' THEN iif(@ = CAST(@ AS REAL), @, @ || ' (an integer)')"

static void append_exact_value(GString *sql, const char *name, const Field *field)
{
    const bool is_fraction = field->type.id == TYPE_DOUBLE || field->type.id == TYPE_DECIMAL;
    g_autoptr(GString) value = g_string_new(NULL);
    g_string_printf(value, "CASE typeof(@) WHEN 'real' THEN CASE%s" ANY_REAL " END" TEXT "%s ELSE @ END",
                    is_fraction ? SHORT_REAL : "",
                    field->type.id == TYPE_DOUBLE && field->source_type.id == TYPE_DOUBLE ? EXACT_INTEGER : "");
    g_string_replace(value, "@", name, 0);
    g_string_append(sql, value->str);
}

char *sqlite_exact_select(const char *select, const Schema *schema)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < schema->count; i++) {
        g_autofree char *name = g_strdup_printf("c%zu", i);
        g_string_append_printf(names, ",%s", name);
        const TypeId type = schema->fields[i].type.id;
        const bool sets_aside = (type == TYPE_STRING || type == TYPE_BINARY) && sqlite_can_set_aside();
        g_string_append_c(values, ',');
        if (sets_aside) /* Only a database in UTF-8 has the bytes that are wanted. */
            g_string_append_printf(
                values, "CASE WHEN hex('a') = '61' AND " SQLITE_SET_ASIDE "(%s, %zu) THEN 'X''large %zu' ELSE ", name,
                i, i);
        append_exact_value(values, name, &schema->fields[i]);
        g_string_append(values, sets_aside ? " END" : "");
    }
    return g_strdup_printf("WITH agent_rows (%s) AS (%s\n) SELECT %s FROM agent_rows", names->str + 1, select,
                           values->str + 1);
}

static char *unhex(char *out, const char *hex, const char *end)
{
    for (; hex + 1 < end; hex += 2)
        *out++ = (char)(((hex[0] & 15) + (hex[0] >> 6) * 9) << 4 | ((hex[1] & 15) + (hex[1] >> 6) * 9));
    return out;
}

static double decode_real(const char *numbers)
{
    char *rest = NULL;
    const double mantissa = (double)strtoll(numbers, &rest, 10);
    return ldexp(mantissa, (int)strtol(rest, NULL, 10) - MANTISSA_SHIFT);
}

static bool take_text(Column *column, size_t row, const char *letter, const char *end)
{
    const char *hex = strchr(letter, ' ') + 1;
    g_autofree char *bytes = g_malloc((size_t)(end - hex) / 2 + 1);
    size_t size = (size_t)(unhex(bytes, hex, end) - bytes);
    if (g_str_has_prefix(letter, "61 "))
        return value_parser(column->type)(column, row, bytes, size);
    g_autofree char *utf8 =
        g_convert(bytes, (gssize)size, "UTF-8", *letter == '6' ? "UTF-16LE" : "UTF-16BE", NULL, &size, NULL);
    return utf8 && value_parser(column->type)(column, row, utf8, size);
}

static bool take_large(Column *column, size_t row, const char *slot)
{
    g_autoptr(GBytes) value = sqlite_take_aside(g_ascii_strtoull(slot, NULL, 10));
    return value && value_parser(column->type)(column, row, g_bytes_get_data(value, NULL), g_bytes_get_size(value));
}

static bool take_encoded(Column *column, size_t row, const char *text, const char *end)
{
    if (*text == 'l')
        return take_large(column, row, text + strlen("large "));
    if (*text == 'r')
        return odbc_set_double(column, row, decode_real(text + strlen("real ")));
    if (*text == 't')
        return take_text(column, row, text + strlen("text "), end);
    if (column->type.id != TYPE_BINARY && column->type.id != TYPE_STRING)
        return false;
    column_end_bytes(column, row, unhex(buffer_reserve(&column->bytes, (size_t)(end - text) / 2), text, end));
    return true;
}

/* ODBC ends `text` with a NUL. */
static bool take_value(Column *column, size_t row, const char *text, size_t size)
{
    if (G_UNLIKELY(text[0] == 'X' && text[1] == '\''))
        return take_encoded(column, row, text + 2, text + size);
    return value_parser(column->type)(column, row, text, size);
}

static char *print_real(char *out, const char *text, size_t size G_GNUC_UNUSED)
{
    if (g_str_has_prefix(text, "X'real "))
        return print_double(out, decode_real(text + strlen("X'real ")));
    const bool is_short = g_regex_match_simple("^-?\\d+e-4$", text, G_REGEX_RAW, 0);
    return is_short ? print_double(out, g_ascii_strtod(text, NULL)) : NULL;
}

/* SQLite enforces no declared size. */
void sqlite_refine_binding(const Field *field, const OdbcColumn *column G_GNUC_UNUSED, OdbcBinding *binding)
{
    const bool is_long = type_stored(field->type) == STORED_BYTES || type_stored(field->source_type) == STORED_BYTES;
    *binding = (OdbcBinding){SQL_C_CHAR, take_value, is_long ? 0 : NUMBER_BYTES, print_real};
}
