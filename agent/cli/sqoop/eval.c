#include "agent/cli/sqoop/log.h"
#include "agent/cli/sqoop/setup.h"
#include "agent/cli/sqoop/tool.h"
#include "agent/cli/sqoop/translate.h"

#define MAX_WIDTH 20U
#define SEPARATOR " | "

/* Sqoop's table: a cell is padded, and never cut. */
typedef struct {
    Results base;
    unsigned *widths;
    size_t count;
    Buffer line;
} Printer;

/* As Java counts: in UTF-16 units. */
static size_t length_up_to(ResultCell cell, size_t limit)
{
    size_t length = 0;
    for (size_t i = 0; i < cell.size && length < limit; i++)
        length += ((cell.text[i] & 0xc0) != 0x80) + ((uint8_t)cell.text[i] >= 0xf0);
    return MIN(length, limit);
}

static bool print_row(Results *results, const ResultCell *cells, GError **error)
{
    static const char padding[] = "                    " SEPARATOR;
    G_STATIC_ASSERT(sizeof padding == MAX_WIDTH + sizeof SEPARATOR);
    Printer *self = (Printer *)results;
    self->line.size = 0;
    buffer_append(&self->line, "| ", 2);
    for (size_t i = 0; i < self->count; i++) {
        const ResultCell cell = cells[i].text ? cells[i] : result_cell("(null)");
        const size_t skipped = MAX_WIDTH - self->widths[i] + length_up_to(cell, self->widths[i]);
        buffer_append(&self->line, cell.text, cell.size);
        buffer_append(&self->line, padding + skipped, sizeof padding - 1 - skipped);
    }
    buffer_append(&self->line, "\n", 1);
    return fwrite(self->line.data, 1, self->line.size, stdout) == self->line.size || check_output(error);
}

static void print_rule(Results *results)
{
    const Printer *self = (Printer *)results;
    size_t length = 1;
    for (size_t i = 0; i < self->count; i++)
        length += self->widths[i] + strlen(SEPARATOR);
    g_autofree char *rule = g_strnfill(length, '-');
    puts(rule);
}

static void print_head(Results *results, const ResultCell *names, const unsigned *widths, size_t count)
{
    Printer *self = (Printer *)results;
    self->count = count;
    self->widths = g_renew(unsigned, self->widths, count);
    for (size_t i = 0; i < count; i++)
        self->widths[i] = MIN(widths[i], MAX_WIDTH);
    print_rule(results);
    print_row(results, names, NULL);
    print_rule(results);
}

static void log_changed(G_GNUC_UNUSED Results *results, uint64_t rows)
{
    log_line("INFO", "tool.EvalSqlTool", "%" G_GUINT64_FORMAT " row(s) updated.", rows);
}

static void printer_clear(Printer *self)
{
    g_free(self->widths);
    buffer_release(&self->line);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Printer, printer_clear)

static bool eval(const Flags *flags, GError **error)
{
    g_autoptr(Draft) draft = draft_new("eval");
    g_auto(Setup) setup = {0};
    if (!flags_require(flags, "query", error) || !translate_source(flags, draft, error) ||
        !setup_connect(&setup, flags, draft, error))
        return false;
    const char *sql = flags_get(flags, "query");
    g_auto(Printer) printer = {.base = {print_head, print_row, print_rule, log_changed}};
    bool ran = true;
    if (!(is_dry_run(flags) ? inquiry_run_if_harmless(&setup.inquiry, sql, &printer.base, &ran, error)
                            : inquiry_run(&setup.inquiry, sql, &printer.base, error)))
        return false;
    return ran ? check_output(error) : log_undone("run the statement");
}

const Tool eval_tool = {
    .name = "eval",
    .summary = "Run a SQL statement, and print its results",
    .groups = GROUP_COMMON,
    .also = "query",
    .run = eval,
};
