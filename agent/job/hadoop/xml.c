#include "agent/job/hadoop/xml.h"

#include "agent/job/small_file.h"

#define MAX_NESTING 16
#define MAX_FILES 64 /* A cycle of includes ends here too. */

typedef struct {
    PropertyVisitor visit;
    void *data;
    unsigned files;
} Reading;

enum { NAME, VALUE, FINAL, FIELD_COUNT };
static const char *const field_names[FIELD_COUNT] = {"name", "value", "final"};

typedef struct {
    Reading *reading;
    const char *path;
    unsigned depth;
    bool has_root;
    bool include_failed;   /* So the error already has its place. */
    unsigned skipped_from; /* The depth of an include that was found, whose fallback does not count. */
    char *missing;         /* An included file that is not there, until a fallback makes up for it. */
    char *place;           /* Of the open property. */
    GString *fields[FIELD_COUNT];
    GString *open_field;
} File;

static bool read_file(Reading *reading, const char *path, GError **error);

static char *locate(const File *self, GMarkupParseContext *context)
{
    int line = 0;
    g_markup_parse_context_get_position(context, &line, NULL);
    return g_strdup_printf("%s:%d", self->path, line);
}

static const char *local_name(const char *element)
{
    const char *colon = strchr(element, ':');
    return colon ? colon + 1 : element;
}

static const char *attribute(const char **names, const char **values, const char *wanted)
{
    for (; *names; names++, values++)
        if (g_str_equal(*names, wanted))
            return *values;
    return "";
}

static bool include(File *self, const char *href, GError **error)
{
    const bool is_url = g_uri_peek_scheme(href) != NULL;
    g_autofree char *named = is_url ? g_filename_from_uri(href, NULL, NULL) : g_strdup(href);
    if (!named || !*named)
        return fail(error, ERROR_FATAL, "an include names no local file\nhint: give its 'href' a path");
    g_autofree char *folder = g_path_get_dirname(self->path);
    g_autofree char *path = g_path_is_absolute(named) ? g_strdup(named) : g_build_filename(folder, named, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_free(self->missing);
        self->missing = g_steal_pointer(&path);
        return true;
    }
    if (self->reading->files == MAX_FILES)
        return fail(error, ERROR_FATAL, "more than %d files are included\nhint: see whether one includes itself",
                    MAX_FILES);
    self->skipped_from = self->depth;
    self->include_failed = !read_file(self->reading, path, error);
    return !self->include_failed;
}

static void start_element(GMarkupParseContext *context, const char *element, const char **names, const char **values,
                          void *data, GError **error)
{
    File *self = data;
    const char *name = local_name(element);
    self->open_field = NULL;
    self->has_root = true;
    if (++self->depth > MAX_NESTING) {
        fail(error, ERROR_FATAL, "elements are nested more than %d deep\nhint: check that it is the right file",
             MAX_NESTING);
    } else if (self->skipped_from) {
        return;
    } else if (g_str_equal(name, "include")) {
        include(self, attribute(names, values, "href"), error);
    } else if (g_str_equal(name, "fallback")) {
        g_clear_pointer(&self->missing, g_free);
    } else if (g_str_equal(name, "property")) {
        g_free(self->place);
        self->place = locate(self, context);
        for (unsigned i = 0; i < FIELD_COUNT; i++)
            g_string_assign(self->fields[i], attribute(names, values, field_names[i]));
    } else {
        for (unsigned i = 0; i < FIELD_COUNT; i++)
            if (g_str_equal(name, field_names[i]))
                self->open_field = g_string_truncate(self->fields[i], 0);
    }
}

static void end_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, void *data, GError **error)
{
    File *self = data;
    self->open_field = NULL;
    if (self->skipped_from) {
        if (self->skipped_from == self->depth)
            self->skipped_from = 0;
    } else if (self->missing && g_str_equal(local_name(element), "include")) {
        fail(error, ERROR_FATAL, "it includes '%s', which does not exist\nhint: copy that file from the cluster too",
             self->missing);
    } else if (g_str_equal(local_name(element), "property")) {
        const XmlProperty property = {
            .name = g_strstrip(self->fields[NAME]->str),
            .value = self->fields[VALUE]->len ? self->fields[VALUE]->str : NULL,
            .place = self->place,
            .is_final = g_str_equal(g_strstrip(self->fields[FINAL]->str), "true"),
        };
        self->reading->visit(&property, self->reading->data);
    }
    self->depth--;
}

static void take_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, size_t size, void *data,
                      G_GNUC_UNUSED GError **error)
{
    const File *self = data;
    if (self->open_field)
        g_string_append_len(self->open_field, text, (gssize)size);
}

/* GLib's parser takes only UTF-8 with no byte order mark. What is neither that nor UTF-16 is taken as Latin-1. */
static char *decode(GBytes *content)
{
    size_t size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        return g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL);
    const size_t mark = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (size == 0 || g_utf8_validate_len(bytes, size, NULL))
        return size ? g_strndup(bytes + mark, size - mark) : NULL;
    return g_convert(bytes + mark, (gssize)(size - mark), "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
}

static bool parse(File *self, const char *text, GError **error)
{
    static const GMarkupParser parser = {.start_element = start_element, .end_element = end_element, .text = take_text};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, self, NULL);
    g_autoptr(GError) cause = NULL;
    if (g_markup_parse_context_parse(context, text, -1, &cause) && g_markup_parse_context_end_parse(context, &cause) &&
        self->has_root)
        return true;
    if (cause && self->include_failed)
        return fail(error, ERROR_FATAL, "%s", cause->message);
    g_autofree char *place = locate(self, context);
    /* The parser's own message quotes the text, which may be a password. */
    return fail(error, ERROR_FATAL, "%s: %s", place,
                cause && error_is(cause, ERROR_FATAL)
                    ? cause->message
                    : "it is not well-formed XML\nhint: look for a tag that is not closed, or "
                      "an '&' that is not '&amp;'; a DOCTYPE's entities are not supported");
}

static bool read_file(Reading *reading, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = small_file_read(path, &cause);
    if (!content)
        return fail(error, ERROR_FATAL, "%s: cannot read it: %s", path, cause->message);
    reading->files++;
    g_autofree char *text = decode(content);
    File file = {.reading = reading, .path = path};
    for (unsigned i = 0; i < FIELD_COUNT; i++)
        file.fields[i] = g_string_new(NULL);
    const bool parsed = parse(&file, text ? text : "", error);
    for (unsigned i = 0; i < FIELD_COUNT; i++)
        g_string_free(file.fields[i], true);
    g_free(file.missing);
    g_free(file.place);
    return parsed;
}

bool xml_read_properties(const char *path, PropertyVisitor visit, void *data, GError **error)
{
    return read_file(&(Reading){.visit = visit, .data = data}, path, error);
}
