#include "agent/net/redact.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define MASK "***"

/* A shorter secret is masked only as a word of its own, or a password such as "e" would shred every message, and
 * "postgres" would give itself away as "***ql". */
#define DISTINCTIVE_LENGTH 6
#define DISTINCTIVE_LETTERS 12

/* Each matches a secret alone: "\K" drops what led up to it. */
static const char *const secret_shapes[] = {
    /* scheme://user:SECRET@host, where people leave "@" and "/" unescaped. A port is no password. */
    "://[^\\s:/@;?]*:(?!\\d+(?:[/;?,\\s]|$))\\K\\S+(?=@)",
    /* Oracle's user/SECRET@host. */
    "oracle:\\w+:[^\\s/@:]+/\\K\\S+(?=@)",
    /* key=SECRET in a connection string, where only a semicolon ends it. */
    "[;:] *\\w*(?:password|passwd|pwd|token|secret) *= *\\K(?:\\{(?:[^}]|\\}\\})*\\}|[^;\\n]*(?=;)|[^;\\s]+)",
    /* key=SECRET anywhere else. */
    "(?:password|passwd|pwd|token|delegation|secret) *= *\\K(?:\\{(?:[^}]|\\}\\})*\\}|'(?:[^'\\\\]|\\\\.)*'|"
    "\"[^\"]*\"|\\*\\*\\*(?=;)|[^&\\s]+)",
};

static GMutex mutex;
static GSList *secrets; /* Longest first, since one may hold another. */

static int longest_first(const void *a, const void *b)
{
    return (strlen(a) < strlen(b)) - (strlen(a) > strlen(b));
}

void redact_add(const char *secret)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (secret && *secret && !g_slist_find_custom(secrets, secret, (GCompareFunc)strcmp))
        secrets = g_slist_insert_sorted(secrets, g_strdup(secret), longest_first);
}

static bool continues_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '-';
}

static void mask_secret(GString *text, const char *secret)
{
    const size_t length = strlen(secret);
    const bool is_all_letters = strspn(secret, G_CSET_a_2_z G_CSET_A_2_Z) == length;
    const bool is_distinctive = length >= (is_all_letters ? DISTINCTIVE_LETTERS : DISTINCTIVE_LENGTH);
    const char *found = NULL;
    for (size_t from = 0; (found = strstr(text->str + from, secret));) {
        const size_t at = (size_t)(found - text->str);
        const bool inside_word = (at > 0 && continues_word(found[-1])) || continues_word(found[length]);
        if (!is_distinctive && inside_word) {
            from = at + 1;
            continue;
        }
        g_string_erase(text, (gssize)at, (gssize)length);
        g_string_insert(text, (gssize)at, MASK);
        from = at + strlen(MASK);
    }
}

static char *mask_known_secrets(const char *text)
{
    GString *masked = g_string_new(text);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    for (const GSList *secret = secrets; secret; secret = secret->next)
        mask_secret(masked, secret->data);
    return g_string_free(masked, false);
}

char *redact(const char *text)
{
    char *masked = mask_known_secrets(text);
    for (size_t i = 0; i < G_N_ELEMENTS(secret_shapes); i++) {
        g_autoptr(GRegex) shape = g_regex_new(secret_shapes[i], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        g_autofree char *before = masked;
        masked = g_regex_replace_literal(shape, before, -1, 0, MASK, 0, NULL);
        /* The matcher gave up, so nothing is known to be safe. */
        if (!masked)
            return g_strdup(MASK);
    }
    return masked;
}
