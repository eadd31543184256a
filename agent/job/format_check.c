#include "agent/job/format_check.h"
#include "agent/job/bind.h"
#include "agent/job/rules.h"

static void check_keys_agree(const Node *job, Problems *problems)
{
    const Node *format = rules_get_active(job, "format");
    const Node *text = rules_get_active(job, "text");
    const Node *codec = rules_get_active(job, "compression");
    g_autoptr(GError) error = NULL;
    if (format && text && !format_has_text_style(format->number))
        problems_add(problems, text, "'text' cannot go with 'format: %s' on line %u\nhint: remove one of them",
                     format_get(format->number)->name, format->line);
    const Node *record_class = rules_get_active(job, "record-class");
    if (format && record_class && format->number != FORMAT_SEQUENCE)
        problems_add(problems, record_class,
                     "'record-class' cannot go with 'format: %s' on line %u\nhint: remove one of them",
                     format_get(format->number)->name, format->line);
    const Node *header = text && !text->invalid ? rules_get_active(text, "header") : NULL;
    if (format && header && header->number && !header->inherited && format->number == FORMAT_SEQUENCE)
        problems_add(problems, header, "a SequenceFile has no header line\nhint: remove 'header'");
    if (format && codec && !format_check_codec(format->number, codec->number, &error))
        problems_add(problems, codec, "%s", error->message);
}

/* Binds the text keys alone, so that their mistake is found even when the job has others. */
static void check_text_style(const Node *job, Problems *problems)
{
    const Node *format = rules_get_active(job, "format");
    const Node *text = rules_get_active(job, "text");
    if (!format || !format_has_text_style(format->number) || !text)
        return;
    for (unsigned i = 0; i < text->children->len; i++) {
        if (node_child(text, i)->invalid)
            return;
    }
    g_autoptr(Node) text_alone = node_new(NODE_MAPPING, job);
    node_add(text_alone, text->key, node_copy(text));
    g_autoptr(Job) bound = bind_job(text_alone);
    TextStyle style = text_style_default(node_get(job, "hive-table") != NULL);
    job_apply_text_settings(bound, &style);
    g_autoptr(GError) error = NULL;
    if (!text_style_check(&style, &error))
        problems_add(problems, text, "%s", error->message);
}

void format_check(const Node *job, Problems *problems)
{
    check_keys_agree(job, problems);
    check_text_style(job, problems);
}
