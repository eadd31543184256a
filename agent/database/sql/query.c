#include "agent/database/sql/query.h"

/* Functions whose result depends on chance, or on the order of rows that tie. */
#define UNSTABLE_FUNCTIONS                                                                                             \
    "RAND RANDOM RANDOMBLOB UUID UUID_SHORT GEN_RANDOM_UUID UUID_GENERATE_V4 SYS_GUID NEWID CRYPT_GEN_RANDOM "         \
    "GENERATE_UNIQUE CLOCK_TIMESTAMP "                                                                                 \
    "ROW_NUMBER NTILE LAG LEAD FIRST_VALUE LAST_VALUE NTH_VALUE ANY_VALUE SAMPLE"

/* Each mapper's statement or transaction has its own time. */
#define CLOCK_WORDS "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP SYSDATE SYSTIMESTAMP"
#define CLOCK_FUNCTIONS                                                                                                \
    "NOW AGE CURDATE CURTIME GETDATE GETUTCDATE SYSDATETIME SYSUTCDATETIME SYSDATETIMEOFFSET STATEMENT_TIMESTAMP "     \
    "TRANSACTION_TIMESTAMP "                                                                                           \
    "TIMEOFDAY UTC_DATE UTC_TIME UTC_TIMESTAMP"

/* Clauses after which a row of the result is no longer one row of FROM, or that must follow WHERE. */
#define OTHER_CLAUSES                                                                                                  \
    "SELECT GROUP HAVING WINDOW QUALIFY UNION INTERSECT EXCEPT MINUS CONNECT MODEL FOR INTO OPTION PROCEDURE LOCK "    \
    "LIMIT OFFSET FETCH"

static bool is_unstable(const Tokens *tokens, size_t i)
{
    if (tokens_match(tokens, i, "LIMIT TABLESAMPLE ROWNUM DBMS_RANDOM :="))
        return true;
    if (i + 1 == tokens->count)
        return false;
    const bool before_amount = g_ascii_isdigit(*tokens->at[i + 1].start) || tokens_match(tokens, i + 1, "(");
    return (tokens_match(tokens, i + 1, "(") && tokens_match(tokens, i, UNSTABLE_FUNCTIONS)) ||
           (before_amount && tokens_match(tokens, i, "TOP OFFSET FIRST SKIP ROWS")) ||
           (tokens_match(tokens, i, "ROWS") && tokens_match(tokens, i + 1, "BETWEEN UNBOUNDED")) ||
           (tokens_match(tokens, i, "FETCH") && tokens_match(tokens, i + 1, "FIRST NEXT")) ||
           (tokens_match(tokens, i, "DISTINCT") && tokens_match(tokens, i + 1, "ON"));
}

char *query_find_unstable_word(const Tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (is_unstable(tokens, i))
            return tokens_text(tokens, i, i + 1 + tokens_match(tokens, i, "DISTINCT"));
    return NULL;
}

static bool reads_clock(const Tokens *tokens, size_t i)
{
    const bool is_call = tokens_match(tokens, i + 1, "(");
    return tokens_match(tokens, i, CLOCK_WORDS) || (is_call && tokens_match(tokens, i, CLOCK_FUNCTIONS)) ||
           (is_call && tokens_match(tokens, i + 2, ")") &&
            tokens_match(tokens, i, "UNIX_TIMESTAMP UNIXEPOCH JULIANDAY")) ||
           (tokens_match(tokens, i, "CURRENT") && tokens_match(tokens, i + 1, "DATE TIME TIMESTAMP")) ||
           g_ascii_strncasecmp(tokens->at[i].start, "'now'", sizeof "'now'" - 1) == 0;
}

char *query_find_clock(const Tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (reads_clock(tokens, i))
            return tokens_text(tokens, i, i + 1);
    return NULL;
}

static bool is_named_in(const Tokens *tokens, const char *name)
{
    for (size_t i = 0; i < tokens->count; i++) {
        g_autofree char *other = tokens_name(tokens, i);
        if (other && g_ascii_strcasecmp(name, other) == 0)
            return true;
    }
    return false;
}

char *query_find_clock_behind(const Tokens *query, const Tokens *key)
{
    for (size_t clock = 0; clock < query->count; clock++) {
        if (!reads_clock(query, clock))
            continue;
        /* Walks to the end of the item in a SELECT list, where its name stands. */
        int depth = (int)query->at[clock].depth;
        for (size_t i = clock + 1; i + 1 < query->count && !tokens_match(query, i, "WHERE"); i++) {
            depth = MIN(depth, (int)query->at[i + 1].depth);
            if ((int)query->at[i + 1].depth > depth || !tokens_match(query, i + 1, ", FROM"))
                continue;
            g_autofree char *name = tokens_name(query, i);
            if (name && is_named_in(key, name))
                return tokens_text(query, clock, clock + 1);
            if (depth == 0)
                break;
        }
    }
    return NULL;
}

size_t query_find_clause(const Tokens *tokens, size_t first, const char *keywords)
{
    for (size_t i = first; i < tokens->count; i++)
        if (tokens->at[i].depth == 0 && tokens_match(tokens, i, keywords) &&
            !(tokens_match(tokens, i - 1, "DISTINCT") && tokens_match(tokens, i, "FROM")))
            return i;
    return tokens->count;
}

static char *text_or_null(const Tokens *tokens, size_t first, size_t end)
{
    return first < end ? tokens_text(tokens, first, end) : NULL;
}

bool query_take_apart(const Tokens *tokens, Select *out_select)
{
    const size_t select = query_find_clause(tokens, 0, "SELECT");
    const size_t from = query_find_clause(tokens, select, "FROM");
    const size_t order = query_find_clause(tokens, from, "ORDER");
    const size_t where = MIN(query_find_clause(tokens, from, "WHERE"), order);
    if (!tokens_match(tokens, 0, "SELECT WITH") || from + 1 >= where ||
        query_find_clause(tokens, 0, OTHER_CLAUSES) != select ||
        query_find_clause(tokens, select + 1, OTHER_CLAUSES) < tokens->count)
        return false;
    for (size_t i = select; i < tokens->count; i++) {
        const bool is_distinct = i < from && tokens->at[i].depth == 0 &&
                                 tokens_match(tokens, i, "DISTINCT DISTINCTROW UNIQUE") &&
                                 !tokens_match(tokens, i + 1, "FROM");
        const bool is_hidden_code = *tokens->at[i].start == '/' && tokens->at[i].end > tokens->at[i].start + 1;
        const bool is_isolation = tokens_match(tokens, i, "WITH") && tokens_match(tokens, i + 1, "UR CS RS RR");
        if (is_distinct || is_hidden_code || is_isolation || tokens_match(tokens, i, "OVER"))
            return false;
    }

    /* The list starts right after SELECT, where optimizer hints stand as comments. */
    g_autofree char *select_and_list = tokens_text(tokens, select, from);
    const bool only_conditions = where + 2 == order && tokens->at[where + 1].kind == TOKEN_CONDITIONS;
    *out_select = (Select){
        .with = text_or_null(tokens, 0, select),
        .list = g_strchug(g_strdup(select_and_list + sizeof "SELECT" - 1)),
        .from = tokens_text(tokens, from + 1, where),
        .filter = only_conditions ? NULL : text_or_null(tokens, where + 1, order),
        .order = text_or_null(tokens, order, tokens->count),
    };
    return true;
}

size_t query_body(const Tokens *tokens)
{
    const size_t select = query_find_clause(tokens, 0, "SELECT");
    return tokens_match(tokens, 0, "WITH") && select < tokens->count ? select : 0;
}

char *query_as_subquery(const Tokens *tokens, char **out_with)
{
    const size_t select = query_body(tokens);
    const size_t order = query_find_clause(tokens, select, "ORDER");
    const bool order_picks =
        query_find_clause(tokens, select, "TOP OFFSET FETCH LIMIT FOR OPTION SIBLINGS") < tokens->count;
    *out_with = text_or_null(tokens, 0, select);
    return tokens_text(tokens, select, order_picks ? tokens->count : order);
}

static char *folded_name(const Tokens *tokens, size_t index, const Syntax *syntax)
{
    g_autofree char *name = tokens_name(tokens, index);
    if (name && syntax->folds_to_lower && tokens->at[index].kind == TOKEN_WORD)
        return g_ascii_strdown(name, -1);
    if (name && syntax->folds_to_upper && tokens->at[index].kind == TOKEN_WORD)
        return g_utf8_strup(name, -1);
    return g_steal_pointer(&name);
}

bool query_names_one_table(const char *from, const Syntax *syntax, char **out_schema, char **out_name)
{
    g_autoptr(Tokens) tokens = tokens_new(from, syntax, NULL);
    if (!tokens || tokens_match(tokens, 0, "ONLY"))
        return false;
    const size_t name = tokens_match(tokens, 1, ".") ? 2 : 0;
    const size_t alias = name + 1 + tokens_match(tokens, name + 1, "AS");
    g_autofree char *alias_name = tokens_name(tokens, alias);
    if (tokens->count != alias + (alias_name != NULL))
        return false;
    *out_schema = name > 0 ? folded_name(tokens, 0, syntax) : NULL;
    *out_name = folded_name(tokens, name, syntax);
    return *out_name != NULL;
}
