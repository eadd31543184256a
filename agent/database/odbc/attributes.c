#include "agent/database/odbc/attributes.h"

#include <odbcinst.h>
#include <string.h>

#define INI_BYTES 8192

typedef struct {
    char *key;
    char *value;
    bool in_braces;
} Attribute;

struct Attributes {
    GArray *items;
    void (*release)(void);
};

static void attribute_clear(void *data)
{
    Attribute *self = data;
    g_free(self->key);
    g_free(self->value);
}

static int find(const Attributes *self, const char *key)
{
    for (unsigned i = 0; i < self->items->len; i++) {
        if (g_ascii_strcasecmp(g_array_index(self->items, Attribute, i).key, key) == 0)
            return (int)i;
    }
    return -1;
}

static void put(Attributes *self, const char *key, const char *value, bool in_braces)
{
    const Attribute attribute = {g_strdup(key), g_strdup(value), in_braces};
    const int old = find(self, key);
    if (old >= 0)
        g_array_remove_index(self->items, (unsigned)old);
    g_array_append_val(self->items, attribute);
}

static char *replaced(const char *text, const char *from, const char *to)
{
    GString *result = g_string_new(text);
    g_string_replace(result, from, to, 0);
    return g_string_free(result, false);
}

Attributes *attributes_parse(const char *text, GError **error)
{
    g_autoptr(Attributes) self = g_new0(Attributes, 1);
    self->items = g_array_new(false, false, sizeof(Attribute));
    g_array_set_clear_func(self->items, attribute_clear);

    g_autoptr(GRegex) shape = g_regex_new("([^=;]+)=\\s*+(?:(\\{)((?:[^}]++|\\}\\})*+)\\}\\s*|()((?!\\{)[^;]*))(?:;|$)",
                                          G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    while (*(text += strspn(text, "; \t\r\n"))) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(shape, text, 0, &match)) {
            g_set_error(error, AGENT_ERROR, ERROR_FATAL,
                        "part %u of the ODBC connection string is not KEY=VALUE\n"
                        "hint: put a value that holds ';' in braces, and write '}' twice inside them",
                        self->items->len + 1);
            return NULL;
        }
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        const bool in_braces = *groups[2];
        g_autofree char *value = in_braces ? replaced(groups[3], "}}", "}") : g_strstrip(g_strdup(groups[5]));
        put(self, g_strstrip(groups[1]), value, in_braces);
        text += strlen(groups[0]);
    }
    return g_steal_pointer(&self);
}

void attributes_call_when_freed(Attributes *self, void (*release)(void))
{
    self->release = release;
}

void attributes_free(Attributes *self)
{
    if (self->release)
        self->release();
    g_array_unref(self->items);
    g_free(self);
}

static void *find_files(G_GNUC_UNUSED void *unused)
{
    char value[8];
    SQLGetPrivateProfileString("ODBC", "Trace", "", value, sizeof value, "odbcinst.ini");
    SQLHANDLE environment = NULL;
    if (SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_ENV, SQL_NULL_HANDLE, &environment)))
        SQLFreeHandle(SQL_HANDLE_ENV, environment);
    return NULL;
}

void odbc_settle_paths(void)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, find_files, NULL);
}

static char *ini_value(const char *file, const char *section, const char *key)
{
    char value[INI_BYTES] = "";
    odbc_settle_paths();
    SQLGetPrivateProfileString(section, key, "", value, sizeof value, file);
    return *value ? g_strdup(value) : NULL;
}

char *attributes_get(const Attributes *self, const char *key)
{
    const int given = find(self, key);
    if (given >= 0)
        return g_strdup(g_array_index(self->items, Attribute, given).value);
    const int source = find(self, "DSN");
    return source < 0 ? NULL : ini_value("odbc.ini", g_array_index(self->items, Attribute, source).value, key);
}

void attributes_set(Attributes *self, const char *key, const char *value)
{
    const bool padded = *value && (g_ascii_isspace(*value) || g_ascii_isspace(value[strlen(value) - 1]));
    put(self, key, value, padded || strpbrk(value, ";{}"));
}

void attributes_set_in_braces(Attributes *self, const char *key, const char *value)
{
    put(self, key, value, true);
}

bool attributes_suit_braces(Attributes *self, Braces braces, GError **error)
{
    for (unsigned i = 0; braces != BRACES_STANDARD && i < self->items->len; i++) {
        Attribute *attribute = &g_array_index(self->items, Attribute, i);
        if (g_ascii_strcasecmp(attribute->key, "Driver") == 0)
            continue;
        attribute->in_braces = strchr(attribute->value, ';') || *attribute->value == '{';
        if (attribute->in_braces && (braces == BRACES_NONE || strchr(attribute->value, '}')))
            return fail(error, ERROR_FATAL, "this ODBC driver cannot take a value of %s that %s\nhint: change it",
                        attribute->key,
                        braces == BRACES_NONE ? "holds ';' or begins with '{'"
                                              : "holds '}' as well as ';' or a first '{'");
    }
    return true;
}

void attributes_set_default(Attributes *self, const char *key, const char *value)
{
    g_autofree char *given = attributes_get(self, key);
    if (!given)
        attributes_set(self, key, value);
}

char *odbc_driver_library(const char *driver)
{
    return ini_value("odbcinst.ini", driver, "Driver");
}

char *attributes_library(const Attributes *self)
{
    g_autofree char *driver = attributes_get(self, "Driver");
    char *library = driver ? odbc_driver_library(driver) : NULL;
    return library ? library : g_steal_pointer(&driver);
}

char *attributes_to_string(const Attributes *self)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < self->items->len; i++) {
        const Attribute *attribute = &g_array_index(self->items, Attribute, i);
        g_autofree char *escaped = replaced(attribute->value, "}", "}}");
        if (attribute->in_braces)
            g_string_append_printf(text, "%s={%s};", attribute->key, escaped);
        else
            g_string_append_printf(text, "%s=%s;", attribute->key, attribute->value);
    }
    return g_string_free(text, false);
}

static GStrv ini_sections(const char *file)
{
    char names[INI_BYTES] = "";
    odbc_settle_paths();
    SQLGetPrivateProfileString(NULL, NULL, "", names, sizeof names - 2, file);
    g_autoptr(GStrvBuilder) sections = g_strv_builder_new();
    for (const char *name = names; *name; name += strlen(name) + 1) {
        if (g_ascii_strcasecmp(name, "ODBC") != 0) /* The driver manager's own settings. */
            g_strv_builder_add(sections, name);
    }
    return g_strv_builder_end(sections);
}

GStrv odbc_installed_drivers(void)
{
    return ini_sections("odbcinst.ini");
}

GStrv odbc_installed_sources(void)
{
    return ini_sections("odbc.ini");
}
