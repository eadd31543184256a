#include "agent/job/calendar.h"

#define LIST(item) item "(," item ")*"
#define FIELD(number) "(\\*|" LIST("0*" number "(\\.\\.0*" number ")?(/[\\d.]+)?") ")"

#define WEEKDAY "(mon(day)?|tue(sday)?|wed(nesday)?|thu(rsday)?|fri(day)?|sat(urday)?|sun(day)?)"
#define WEEKDAYS LIST(WEEKDAY "((\\.\\.|-)" WEEKDAY ")?") ",?"
#define DATE "(" FIELD("\\d{1,4}") "-)?" FIELD("(1[0-2]|[1-9])") "[-~]" FIELD("(3[01]|[12]\\d|[1-9])")
#define TIME FIELD("(2[0-3]|1?\\d)") ":" FIELD("[1-5]?\\d") "(:" FIELD("[1-5]?\\d(\\.\\d+)?") ")?"
#define SHORTHAND "minutely|hourly|daily|weekly|monthly|quarterly|yearly|(semi-?)?annually|@\\d+"
#define EVENT "^(" SHORTHAND "|(" WEEKDAYS "( +|$))?(" DATE "( +|$))?(" TIME ")?)$"

bool calendar_is_zone(const char *name)
{
    /* GLib would also take POSIX's "UTC+3", which lies west of Greenwich. */
    g_autofree char *file = g_build_filename("/usr/share/zoneinfo", name, NULL);
    if (!g_ascii_isalpha(*name) || strchr(name, '.') ||
        !(g_str_equal(name, "UTC") || g_file_test(file, G_FILE_TEST_IS_REGULAR)))
        return false;
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(name);
    return zone != NULL;
}

static size_t length_without_zone(const char *event)
{
    const char *space = strrchr(event, ' ');
    const bool has_zone = space && (g_ascii_strcasecmp(space + 1, "UTC") == 0 || calendar_is_zone(space + 1));
    return has_zone ? (size_t)(space - event) : strlen(event);
}

bool calendar_is_event(const char *text)
{
    g_autofree char *event = g_strndup(text, length_without_zone(text));
    return *event && g_regex_match_simple(EVENT, event, G_REGEX_CASELESS, 0);
}

char *calendar_in_zone(const char *event, const char *zone)
{
    return g_strjoin(" ", event, event[length_without_zone(event)] ? NULL : zone, NULL);
}
