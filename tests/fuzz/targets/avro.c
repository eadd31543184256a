/* Avro containers: the header, its schema, blocks and rows. */
#include "tests/fuzz/rows.h"

/* Types that our writer never makes, and a row of them. */
static void seed_foreign_types(void)
{
    static const struct {
        const char *type, *row;
    } cases[] = {
        {"{'type':'enum','name':'e','symbols':['a','b']}", "\2"},
        {"{'type':'fixed','name':'f','size':2,'logicalType':'decimal','precision':4,'scale':1}", "\1\1"},
        {"{'type':'fixed','name':'f','size':12,'logicalType':'duration'}", "abcdefghijkl"},
        {"{'type':'fixed','name':'f','size':16,'logicalType':'uuid'}", "abcdefghijklmnop"},
        {"{'type':'bytes','logicalType':'decimal','precision':60,'scale':5}", "\4\1\1"},
        {"{'type':'int','logicalType':'time-millis'}", "\2"},
        {"{'type':'long','logicalType':'time-micros'}", "\2"},
        {"{'type':'long','logicalType':'timestamp-nanos'}", "\xd0\x0f"},
        {"{'type':'long','logicalType':'local-timestamp-millis'}", "\2"},
        {"['int','null','long']", "\4\2"},
        {"{'type':'array','items':'int'}", "\2\2"},
        {"'null'", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        /* Spaces give every schema one length, 200, and leave room for changes. */
        g_autofree char *file =
            g_strdup_printf("0000000\nObj\1\6\x16"
                            "avro.schema\x90\3{'type':'record','name':'r','fields':[{'name':'c0','type':%-139s}]}"
                            "\x20writer.time.zone\x18"
                            "Europe/Paris\x20writer.proleptic\x0a"
                            "false|0123456789abcdef\2%c%s0123456789abcdef",
                            cases[i].type, strlen(cases[i].row) ? 2 * (int)strlen(cases[i].row) : '|', cases[i].row);
        const size_t size = strlen(file);
        seed_add("", 0, g_strdelimit(g_strdelimit(file, "'", '"'), "|", '\0'), size);
    }
}

void fuzz_seed(void)
{
    seed_files(FORMAT_AVRO, "");
    seed_from_tree("0000000\n", "tests/e2e/fixtures/sqoop-files/*.avro", NULL);
    seed_foreign_types();
}

void fuzz_one(Sample sample)
{
    ReaderOptions options = sample_reader_options(&sample);
    g_autoptr(Schema) schema = options.schema;
    g_autofree char *record_name = NULL;
    options.out_record_name = &record_name;
    check_file(&avro_format, sample, &options);
}
