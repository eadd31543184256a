/* Small parsers, of which the first byte picks one: Java's key stores, a Pack, a mainframe's records and S3's XML. */
#include "agent/connectors/mainframe/records.h"
#include "agent/net/keystore.h"
#include "agent/storage/s3/xml.h"
#include "formats/pack.h"
#include "tests/fuzz/rows.h"

#define ENTRY(kind) "\0\0\0" kind "\0\1x\0\0\0\0\0\0\0\0"
#define CERTIFICATE "\0\5X.509\0\0\0\2xy"
#define JAVA_ARRAY "\x75\x72\0\2[B\xac\xf3\x17\xf8\6\x08\x54\xe0\2\0\0\x78\x70"

typedef struct {
    char *text;
    GStrv texts;
    GBytes *bytes;
    GArray *array;
    GHashTable *table;
    Schema *schema;
} Packed;

static void pack_and_free(Pack *pack, Packed self)
{
    pack_text(pack, &self.text);
    pack_texts(pack, &self.texts);
    pack_bytes(pack, &self.bytes);
    pack_array(pack, &self.array, sizeof(uint32_t));
    pack_table(pack, &self.table);
    pack_schema(pack, &self.schema);
    g_free(self.text);
    g_strfreev(self.texts);
    g_bytes_unref(self.bytes);
    g_clear_pointer(&self.array, g_array_unref);
    g_clear_pointer(&self.table, g_hash_table_unref);
    g_clear_pointer(&self.schema, schema_unref);
}

void fuzz_seed(void)
{
    seed_add("k", 1,
             BYTES("\xce\xce\xce\xce\0\0\0\2\0\0\0\3" ENTRY("\2")
                       CERTIFICATE ENTRY("\1") "\0\0\0\1k\0\0\0\1" CERTIFICATE ENTRY("\3") JAVA_ARRAY
                   "\0\0\0\x0f\x30\x0d\4\x08saltsalt\2\1\1uq....\0\0\0\x08sealed..t\0\1xq...."));
    seed_add("m", 1, BYTES("\0\0\3one\r\ntwo\r\n"));
    seed_add("m", 1, BYTES("\2\1\3\xc1\xc2\xc3\xc4"));
    seed_add("m", 1, BYTES("\0\2\3\0\x08\0\0\x0e\x45\x62\x0f\0\4\0\0"));
    seed_add("x", 1, BYTES("<?xml version='1.0'?><A b='c'><Key>d&amp;&#x0D;</Key><E><F/></E></A>"));

    const Packed packed = {g_strdup("a"),
                           g_strsplit("b c", " ", -1),
                           g_bytes_new("d", 1),
                           g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 2),
                           g_hash_table_new(g_str_hash, g_str_equal),
                           schema_new()};
    g_hash_table_insert(packed.table, "e", "f");
    schema_add(packed.schema, "g", (Type){.id = TYPE_INT}, "int");
    g_auto(Pack) pack = pack_to_write();
    pack_and_free(&pack, packed);
    seed_add("p", 1, pack.written->str, pack.written->len);
}

static void read_keystore(GBytes *content)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) certificates = keystore_certificates(content);
    g_autofree char *secret = keystore_secret(content, "x", "none", &error);
    check_outcome(secret != NULL, &error);
}

static bool check_rows(G_GNUC_UNUSED Writer *self, const Batch *batch, G_GNUC_UNUSED GError **error)
{
    check_batch(batch);
    return true;
}

static bool commit_nothing(G_GNUC_UNUSED Writer *self, G_GNUC_UNUSED GError **error)
{
    return true;
}

static void keep(G_GNUC_UNUSED Writer *self)
{
}

/* After the records' length, the code page, and the size of the pieces in which they arrive. */
static void read_records(Sample sample)
{
    static const WriterDriver driver = {check_rows, commit_nothing, keep};
    static char *const code_pages[] = {NULL, "IBM037", "IBM930", "IBM1390"};
    Job job = {.record_length = sample_byte(&sample)};
    job.code_page = SAMPLE_PICK(&sample, code_pages);
    const size_t piece_size = sample_byte(&sample) + 1U;
    g_autoptr(Schema) schema = records_schema(&job);
    Writer writer = {.driver = &driver};
    g_autoptr(Sink) sink = records_sink_new(&job, schema, &writer);
    GError *error = NULL;
    while (sample.size > 0) {
        const Sample piece = sample_take(&sample, piece_size);
        if (!check_outcome(sink_write(sink, piece.data, piece.size, &error), &error))
            return;
    }
    check_outcome(sink_commit(sink, &error), &error);
}

void fuzz_one(Sample sample)
{
    const uint8_t kind = sample_byte(&sample);
    g_autoptr(GBytes) content = g_bytes_new(sample.data, sample.size);
    g_autoptr(Element) root = kind == 'x' ? xml_parse(sample.data, sample.size) : NULL;
    if (kind == 'k')
        read_keystore(content);
    if (kind == 'm')
        read_records(sample);
    if (kind == 'p') {
        g_auto(Pack) pack = pack_to_read(g_bytes_ref(content));
        pack_and_free(&pack, (Packed){0});
    }
}
