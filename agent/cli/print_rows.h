#pragma once
#include "formats/stream.h"

/* The ways in which `agent cat` shows rows. Each shows a Reject as its text, and needs a `sink` that may be
 * committed and freed any number of times. */
typedef Writer *(*PrinterOpener)(Sink *sink, Schema *schema);

Writer *table_printer_new(Sink *sink, Schema *schema);
Writer *csv_printer_new(Sink *sink, Schema *schema);
Writer *jsonl_printer_new(Sink *sink, Schema *schema);

/* The text of each Reject and NULL for each other value, row by row. Free the array with g_free. */
const char **batch_index_rejects(const Batch *batch);

/* The same rows, each value and Reject as a string. */
Batch *batch_to_strings(const Batch *batch);
