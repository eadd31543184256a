#include "agent/cli/hide.h"

#include "agent/net/redact.h"

#include <glib.h>
#include <string.h>

/* Where the secret part of a word starts, or NULL. */
static char *find_secret(char *word, const char *previous)
{
    if (*previous == '-' && g_str_has_suffix(previous, "-password"))
        return word;
    /* Any variable may hold one. */
    const bool follows_set = g_str_equal(previous, "--set") || g_str_equal(previous, "-set");
    char *assignment = follows_set                                              ? word
                       : g_regex_match_simple("^--?set=", word, G_REGEX_RAW, 0) ? strchr(word, '=') + 1
                                                                                : NULL;
    if (assignment && strchr(assignment, '='))
        return strchr(assignment, '=') + 1;
    char *first = (char *)redact_find(word);
    char *colon = strchr(word, ':');
    return colon && strchr(colon, '@') && (!first || colon < first) ? colon + 1 : first;
}

char **hide_secret_arguments(char **argv)
{
    char **words = g_strdupv(argv);
    for (size_t i = 1; *argv && argv[i]; i++) {
        char *secret = find_secret(argv[i], words[i - 1]);
        if (secret)
            memset(secret, '*', strlen(secret));
    }
    return words;
}
