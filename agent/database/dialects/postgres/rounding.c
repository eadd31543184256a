/* The server reads the members of an array, a composite or a range by their own types' rules, and silently rounds them.
 * So a condition takes the text apart, down to single values. At each level `t` is the text at hand. */
#include "agent/database/dialects/postgres/parts.h"

#include <inttypes.h>

/* As for a column: the number must be the shortest that identifies the float, or be right to its last digit. */
#define FLOAT_CHANGES(type)                                                                                            \
    "CASE WHEN t !~ '^[^a-df-zA-DF-Z]+$' OR t = t::" type "::text THEN false"                                          \
    " WHEN t::numeric = t::" type "::text::numeric THEN false"                                                         \
    " ELSE t::numeric <> to_char(t::" type "::float8, '9.' || repeat('9',"                                             \
    " length(btrim(regexp_replace(t, '[eE].*|[^0-9]', '', 'g'), '0')) - 1) || 'EEEE')::numeric END"

/* A condition and a closing bracket must follow. */
#define ANY_MATCH(pattern) "EXISTS (SELECT FROM (SELECT m[1] FROM regexp_matches(t, '" pattern "', 'g') m) e (t) WHERE "

#define POINTS_CHANGE ANY_MATCH("[0-9.]+(?:[eE][-+]?[0-9]+)?") FLOAT_CHANGES("float8") ")"

/* Finer than a microsecond, or a date whose month the server would guess. */
#define TIME_CHANGES "t ~ '[.][0-9]{6,}[1-9]|(^|[^0-9])[0-9]{1,2}([-][0-9]+[-]|[.][0-9]+[.]|[/][0-9]+[/])'"

/* The fields between the brackets, numbered, less their quotes and escapes. An empty one is NULL. */
#define FIELDS                                                                                                         \
    "(SELECT n, regexp_replace(NULLIF(NULLIF(m[1], ''), '\"\"'), E'\\\\\\\\(.)|\"(\")|\"', E'\\\\1\\\\2', 'g')"        \
    " FROM regexp_matches(substring(t FROM '[[(](.*)[])]') || ',',"                                                    \
    " E'((?:\"(?:[^\"\\\\\\\\]|\\\\\\\\.)*\"|\\\\\\\\.|[^,\"\\\\\\\\])*),', 'g') WITH ORDINALITY f (m, n))"

typedef struct {
    const char *name;
    const char *changes;
    bool is_time;
    bool modifier_rounds;
} Leaf;

static const Leaf leaves[] = {
    {"float4", .changes = FLOAT_CHANGES("float4")},
    {"float8", .changes = FLOAT_CHANGES("float8")},
    {"money", .changes = "t::money::text <> t AND t ~ '[.][0-9]{2,}[1-9]'"},
    {"name", .changes = "t::name::text <> t"},
    {"char", .changes = "t::\"char\"::text <> t"},
    {"numeric", .modifier_rounds = true},
    {"bpchar", .modifier_rounds = true},
    {"varchar", .modifier_rounds = true},
    {"date", "CASE WHEN t ~ ':' THEN t::date <> t::timestamp END", .is_time = true},
    {"time", .is_time = true, .modifier_rounds = true},
    {"timetz", .is_time = true, .modifier_rounds = true},
    {"timestamp", "t::timestamptz <> t::timestamp::timestamptz", .is_time = true, .modifier_rounds = true},
    {"timestamptz", .is_time = true, .modifier_rounds = true},
    {"interval", .is_time = true, .modifier_rounds = true},
};

enum { NAME, CATEGORY, WITH_MODIFIER, WITHOUT_MODIFIER, PART_KIND, PART_TYPE, PART_MODIFIER };

/* A row for each part of the type, in order, or one with no part. */
static Rows *describe_type(Connection *connection, int64_t type, int64_t modifier, GError **error)
{
    return query_printf(
        connection, error,
        "SELECT CASE WHEN typnamespace = 11 THEN typname END, typcategory, pg_catalog.format_type(t.oid, m),"
        " pg_catalog.format_type(t.oid, -1), kind, type, modifier"
        " FROM pg_catalog.pg_type t CROSS JOIN (VALUES (%" PRId64 ")) g (m) LEFT JOIN LATERAL ("
        "SELECT 'base', typbasetype, typtypmod, 0 WHERE typtype = 'd'"
        " UNION ALL SELECT 'element', typelem, m, 0 WHERE typinput = 'pg_catalog.array_in'::pg_catalog.regproc"
        " UNION ALL SELECT 'field', atttypid, atttypmod, attnum FROM pg_catalog.pg_attribute"
        " WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped"
        " UNION ALL SELECT 'range', rngtypid, -1, 0 FROM pg_catalog.pg_range r"
        " WHERE typtype = 'm' AND pg_catalog.to_jsonb(r) ->> 'rngmultitypid' = t.oid::text"
        " UNION ALL SELECT 'field', rngsubtype, -1, n FROM pg_catalog.pg_range, (VALUES (1), (2)) b (n)"
        " WHERE rngtypid = t.oid) p (kind, type, modifier, n) ON true WHERE t.oid = %" PRId64 " ORDER BY n",
        modifier, type);
}

static void add_choice(GString *sql, const char *condition)
{
    if (condition)
        g_string_append_printf(sql, "%s(%s)", sql->len > 0 ? " OR " : "", condition);
}

static void add_leaf(GString *sql, const Rows *type, bool has_modifier, bool checks_times)
{
    if (g_str_equal(rows_get(type, 0, CATEGORY), "G"))
        add_choice(sql, POINTS_CHANGE);
    for (const Leaf *leaf = leaves; leaf < leaves + G_N_ELEMENTS(leaves); leaf++) {
        if (g_strcmp0(leaf->name, rows_get(type, 0, NAME)) != 0)
            continue;
        add_choice(sql, leaf->changes);
        add_choice(sql, leaf->is_time && !checks_times ? TIME_CHANGES : NULL);
        g_autofree char *differs =
            g_strdup_printf("t::%s <> t::%s", rows_get(type, 0, WITH_MODIFIER), rows_get(type, 0, WITHOUT_MODIFIER));
        add_choice(sql, leaf->modifier_rounds && has_modifier ? differs : NULL);
    }
}

bool postgres_find_rounding(Connection *connection, int64_t type, int64_t modifier, bool checks_times,
                            char **out_condition, GError **error)
{
    g_autoptr(Rows) parts = describe_type(connection, type, modifier, error);
    if (!parts)
        return false;
    const char *kind = parts->count > 0 ? rows_get(parts, 0, PART_KIND) : NULL;
    const bool has_fields = g_strcmp0(kind, "field") == 0;
    g_autoptr(GString) sql = g_string_new(NULL);
    if (parts->count > 0 && !kind)
        add_leaf(sql, parts, modifier >= 0, checks_times);
    for (size_t i = 0; kind && i < parts->count; i++) {
        g_autofree char *part = NULL;
        if (!postgres_find_rounding(connection, rows_number(parts, i, PART_TYPE), rows_number(parts, i, PART_MODIFIER),
                                    checks_times, &part, error))
            return false;
        if (part && has_fields)
            g_string_append_printf(sql, " WHEN %zu THEN %s", i + 1, part);
        else if (part)
            g_string_append(sql, part);
    }
    if (sql->len == 0)
        *out_condition = NULL;
    else if (has_fields)
        *out_condition = g_strconcat("EXISTS (SELECT FROM " FIELDS " e (n, t) WHERE CASE n", sql->str, " END)", NULL);
    else if (g_strcmp0(kind, "element") == 0)
        *out_condition = g_strconcat("EXISTS (SELECT FROM unnest(t::text[]) e (t) WHERE ", sql->str, ")", NULL);
    else if (g_strcmp0(kind, "range") == 0)
        *out_condition = g_strconcat(ANY_MATCH("[[(][^])]*[])]"), sql->str, ")", NULL);
    else
        *out_condition = g_strdup(sql->str);
    return true;
}
