#include "agent/job/defaults.h"

#include "agent/job/direction.h"
#include "agent/job/ends.h"
#include "agent/job/rules.h"
#include "formats/format.h"

static void merge(Node *mapping, const Node *defaults, const Section *section)
{
    /* A login belongs to its server, and must not be sent to another. */
    if (node_get(mapping, "url") && node_get(defaults, "url"))
        return;
    for (unsigned i = 0; i < defaults->children->len; i++) {
        const Node *fallback = node_child(defaults, i);
        Node *own = node_get(mapping, fallback->key);
        if (!own && !rules_exclude(mapping, section, fallback->key) &&
            (section != &job_section ||
             (direction_takes_default(mapping, fallback->key) && ends_take_default(mapping, fallback->key))))
            node_add(mapping, fallback->key, node_copy(fallback))->inherited = true;
        else if (own && !own->invalid && own->kind == NODE_MAPPING && own->option->section)
            merge(own, fallback, own->option->section);
    }
}

static Node *add(Node *job, const char *key, const char *text, guint64 number)
{
    Node *node = node_add(job, key, node_new_scalar(text, job));
    node->option = section_find(&job_section, key);
    node->number = number;
    return node;
}

/* A site's text style or codec is meant for the jobs whose format can use it. */
static void drop_what_the_format_lacks(Node *job)
{
    const Node *format = rules_get_active(job, "format");
    Node *text = node_get(job, "text");
    Node *codec = node_get(job, "compression");
    if (format && text && text->inherited && !format_has_text_style(format->number))
        g_ptr_array_remove(job->children, text);
    if (!format || !codec || !codec->inherited)
        return;
    /* Few programs but Hadoop's can read such text. */
    const bool is_hadoops =
        format->number == FORMAT_TEXT &&
        (codec->number == CODEC_SNAPPY || codec->number == CODEC_DEFLATE || codec->number == CODEC_LZ4);
    if (is_hadoops || !format_check_codec(format->number, codec->number, NULL))
        g_ptr_array_remove(job->children, codec);
}

/* Whether there are quotes at all can be said by either key, so the job's own must decide. */
static void drop_contrary_quoting(Node *text)
{
    Node *enclose = rules_get_active(text, "enclose");
    Node *quoting = rules_get_active(text, "quoting");
    if (!enclose || !quoting || enclose->inherited == quoting->inherited)
        return;
    if ((*enclose->text == '\0') != (quoting->number == QUOTING_NONE))
        g_ptr_array_remove(text->children, enclose->inherited ? enclose : quoting);
}

static void add_name(Node *job)
{
    g_autofree char *stem = g_filename_display_basename(job->file);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    add(job, "name", stem, 0);
}

void defaults_apply(Node *job, const Node *defaults)
{
    /* An export's files say what they are. */
    const bool exports = direction_is_export(job);
    const Node *text = rules_get_active(job, "text");
    if (text && !exports && !node_get(job, "format"))
        add(job, "format", "text", FORMAT_TEXT)->line = text->line;
    const Node *record_class = rules_get_active(job, "record-class");
    if (record_class && !node_get(job, "format"))
        add(job, "format", "sequence", FORMAT_SEQUENCE)->line = record_class->line;
    if (defaults)
        merge(job, defaults, &job_section);
    Node *format = node_get(job, "format");
    if (exports && format && format->inherited)
        g_ptr_array_remove(job->children, format);
    drop_what_the_format_lacks(job);
    drop_contrary_quoting(node_get(job, "text"));

    if (!node_get(job, "name"))
        add_name(job);
    for (const Option *option = job_section.options; option->key; option++) {
        if (option->kind == SCALAR_NUMBER && option->fallback && !node_get(job, option->key))
            add(job, option->key, option->fallback, g_ascii_strtoull(option->fallback, NULL, 10));
    }
}
