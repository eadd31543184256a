#include "agent/job/problems.h"

#include "formats/error.h"

#define MAX_SHOWN 100

typedef struct {
    unsigned line;
    char *message;
} Problem;

static int compare_lines(const void *a, const void *b)
{
    return (int)((const Problem *)a)->line - (int)((const Problem *)b)->line;
}

static int compare_message(const void *problem, const void *message)
{
    return strcmp(((const Problem *)problem)->message, message);
}

static void keep(Problems *self, unsigned line, char *message)
{
    Problem *problem = g_new(Problem, 1);
    problem->line = line;
    problem->message = message;
    self->kept = g_slist_append(self->kept, problem);
}

bool problems_are_full(const Problems *self)
{
    return self->count > MAX_SHOWN;
}

void problems_add(Problems *self, const Node *place, const char *format, ...)
{
    if (self->count++ == MAX_SHOWN)
        keep(self, G_MAXINT,
             g_strdup_printf("%s: more than %d mistakes\nhint: mend these, then check again", place->file, MAX_SHOWN));
    if (problems_are_full(self))
        return;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *location = node_locate(place, NULL);
    g_autofree char *message = g_strdup_printf("%s: %s", location, cause);
    /* An alias repeats the mistakes of its anchor. */
    if (!g_slist_find_custom(self->kept, message, compare_message))
        keep(self, place->line, g_steal_pointer(&message));
}

void problems_hand_over(Problems *self, GPtrArray *errors)
{
    self->kept = g_slist_sort(self->kept, compare_lines);
    for (const GSList *link = self->kept; link; link = link->next) {
        Problem *problem = link->data;
        g_ptr_array_add(errors, g_error_new_literal(AGENT_ERROR, ERROR_FATAL, problem->message));
        g_free(problem->message);
    }
    g_slist_free_full(g_steal_pointer(&self->kept), g_free);
}
