#include "agent/cli/command.h"
#include "agent/cli/job_set.h"
#include "agent/cli/output.h"
#include "agent/cli/print_rows.h"
#include "agent/run/read/scan.h"
#include "formats/write_behind.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static bool stdout_write(G_GNUC_UNUSED Sink *sink, const void *data, size_t size, GError **error)
{
    return (fwrite(data, 1, size, stdout) == size && fflush(stdout) == 0) ||
           fail(error, errno == EPIPE ? ERROR_CANCELLED : ERROR_FATAL, "cannot write the output: %s",
                g_strerror(errno));
}

static bool stdout_commit(G_GNUC_UNUSED Sink *sink, G_GNUC_UNUSED GError **error)
{
    return true;
}

static void stdout_destroy(G_GNUC_UNUSED Sink *sink)
{
}

static Sink standard_output = {&(const SinkDriver){stdout_write, stdout_commit, stdout_destroy}};

static PrinterOpener choose_printer(const Arguments *arguments, GError **error)
{
    static const struct {
        const char *name;
        PrinterOpener open;
    } printers[] = {{"table", table_printer_new}, {"csv", csv_printer_new}, {"jsonl", jsonl_printer_new}};
    const bool json = arguments->given & FLAG_JSON;
    const char *name = arguments->format ? arguments->format : json ? "jsonl" : isatty(STDOUT_FILENO) ? "table" : "csv";
    for (size_t i = 0; i < G_N_ELEMENTS(printers); i++)
        if (g_ascii_strcasecmp(name, printers[i].name) == 0 && (!json || printers[i].open == jsonl_printer_new))
            return printers[i].open;
    fail(error, ERROR_FATAL, json ? "--json is the same as --format jsonl" : "--format must be table, csv or jsonl");
    return NULL;
}

static bool print_schema(const Schema *schema, PrinterOpener open_printer, GError **error)
{
    g_autoptr(Schema) columns = schema_new();
    schema_add(columns, "column", (Type){.id = TYPE_STRING}, NULL);
    schema_add(columns, "type", (Type){.id = TYPE_STRING}, NULL);
    g_autoptr(Writer) printer = open_printer(&standard_output, columns);
    g_autoptr(Batch) batch = batch_new(columns);
    for (size_t i = 0; i < schema->count; i++) {
        g_autofree char *name = g_utf8_make_valid(schema->fields[i].name, -1);
        g_autofree char *type = type_to_string(schema->fields[i].type);
        batch_reset(batch);
        column_set_bytes(&batch->columns[0], 0, name, strlen(name));
        column_set_bytes(&batch->columns[1], 0, type, strlen(type));
        batch->row_count = 1;
        if (!writer_write(printer, batch, error))
            return false;
    }
    return writer_commit(printer, error);
}

static bool print_file(const Scan *scan, const DataFile *file, Writer *printer, uint64_t *rows_left, GError **error)
{
    g_autoptr(Reader) reader = scan_open(scan, file, NULL, error);
    g_autoptr(Batch) batch = batch_new(scan->schema);
    while (reader && reader_read(reader, batch, error)) {
        batch->row_count = MIN(batch->row_count, *rows_left);
        *rows_left -= batch->row_count;
        if (batch->row_count > 0 && !writer_write(printer, batch, error))
            return false;
        if (batch->row_count == 0 || *rows_left == 0)
            return true;
    }
    return false;
}

static bool print_rows(const Scan *scan, PrinterOpener open_printer, uint64_t limit, GError **error)
{
    const Listing *listing = scan->listing;
    if (!listing_check_files(listing, error))
        return false;
    if (scan->schema->count == 0)
        return true;
    g_autoptr(Writer) printer = write_behind_new(open_printer(&standard_output, scan->schema));
    for (unsigned i = 0; i < listing->files->len && limit > 0; i++)
        if (!print_file(scan, listing->files->pdata[i], printer, &limit, error))
            return false;
    return writer_commit(printer, error) && (limit == 0 || listing_check_size(listing, error));
}

static bool print_listing(const Listing *listing, const Arguments *arguments, PrinterOpener open_printer,
                          GError **error)
{
    const TextHints hints = {arguments->delimiter, arguments->given & FLAG_HEADER, arguments->given & FLAG_ESCAPE,
                             arguments->escape};
    if (listing->head && (hints.delimiter || hints.header || hints.knows_escape))
        return fail(error, ERROR_FATAL,
                    "'%s' has a commit record that says how to read it\n"
                    "hint: leave out --delimiter, --escape and --header",
                    listing->location->url);
    g_autoptr(Scan) scan = scan_new(listing, hints, error);
    if (scan && arguments->given & FLAG_SCHEMA)
        return print_schema(scan->schema, open_printer, error);
    return scan && print_rows(scan, open_printer, arguments->given & FLAG_LIMIT ? arguments->limit : UINT64_MAX, error);
}

static bool print_path(const Arguments *arguments, const Site *site, PrinterOpener open_printer, GError **error)
{
    g_autoptr(Location) location = location_open(arguments->operands[0], site, error);
    g_autoptr(Listing) listing = location ? listing_take(location, error) : NULL;
    if (!listing)
        return false;
    g_autoptr(GError) cause = NULL;
    const bool printed = print_listing(listing, arguments, open_printer, &cause);
    /* Whoever closed the pipe has all that they want. */
    if (error_is(cause, ERROR_CANCELLED))
        return true;
    if (!listing_check_unchanged(listing, error))
        return false;
    if (!printed)
        g_propagate_error(error, g_steal_pointer(&cause));
    return printed;
}

static ExitStatus cat(const Arguments *arguments)
{
    g_autoptr(Site) site = load_site(arguments);
    if (!site)
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    const PrinterOpener open_printer = choose_printer(arguments, &error);
    const bool usable =
        open_printer && location_check(arguments->operands[0], site, &error) &&
        (!arguments->operands[1] || fail(&error, ERROR_FATAL, "it takes one PATH\nhint: name the folder"));
    signal(SIGPIPE, SIG_IGN);
    if (usable && print_path(arguments, site, open_printer, &error))
        return EXIT_DONE;
    output_message("agent cat: %s", error->message);
    return usable ? EXIT_JOB_FAILED : EXIT_USAGE;
}

const Command cat_command = {
    .name = "cat",
    .operands = "PATH",
    .summary = "Print the rows of a folder or file, in any of the formats",
    .flags = FLAG_CONFIG | FLAG_SET | FLAG_JSON | FLAG_FORMAT | FLAG_SCHEMA | FLAG_LIMIT | FLAG_DELIMITER |
             FLAG_ESCAPE | FLAG_HEADER,
    .run = cat,
};
