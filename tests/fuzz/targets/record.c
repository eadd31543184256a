/* A commit record with the state in it, and after a NUL the manifest that S3 keeps beside it. */
#include "agent/run/incremental/state.h"
#include "agent/run/publish/s3/manifest.h"
#include "tests/fuzz/fuzz.h"

static Record *read_record(const char *text, GError **error)
{
    g_autoptr(GBytes) json = g_bytes_new(text, strlen(text));
    return record_from_json(json, error);
}

void fuzz_seed(void)
{
    seed_from_tree("", "tests/e2e/fixtures/record-1/target/.agent/*/record.json", NULL);
    g_autofree char *text = NULL;
    g_assert(
        g_file_get_contents(SOURCE_ROOT "/tests/e2e/fixtures/record-1/target/.agent/2/record.json", &text, NULL, NULL));
    g_autoptr(Record) record = read_record(text, NULL);
    schema_add(record->partitions, "day", (Type){.id = TYPE_DATE}, "date");
    record->hive_table = g_strdup("d.t");
    record->layout = (FileLayout){FORMAT_SEQUENCE, CODEC_GZIP, text_style_default(true), .record_class = "t"};
    record->layout.text.as_sqoop = record->layout.text.bare_null_string = record->layout.avro_micros = true;
    g_autofree char *json = record_to_json(record);
    seed_add(json, strlen(json) + 1,
             BYTES("{\"uploads\":[{\"id\":\"a\",\"etags\":[\"b\"]}],\"delete\":[\"_SUCCESS/\"]}"));
}

static void read_state(G_GNUC_UNUSED void *job, void *state, G_GNUC_UNUSED void *data)
{
    GError *error = NULL;
    IncrementState read = {0};
    check_outcome(increment_state_from_json(((JobState *)state)->values, &read, &error), &error);
    increment_state_clear(&read);
}

void fuzz_one(Sample sample)
{
    GError *error = NULL;
    g_autofree char *text = sample_text(&sample, '\0');
    g_autoptr(Record) record = read_record(text, &error);
    if (!check_outcome(record != NULL, &error))
        return;
    g_hash_table_foreach(record->states, read_state, NULL);

    /* The next commit carries much of a record on, so what was read must survive being written. */
    g_autofree char *written = record_to_json(record);
    g_autoptr(Record) again = read_record(written, &error);
    g_assert_no_error(error);

    g_autoptr(GBytes) json = g_bytes_new(sample.data, sample.size);
    g_autoptr(Manifest) manifest = manifest_from_json(json, &(Location){.path = "/t", .url = "/t"}, record, &error);
    check_outcome(manifest != NULL, &error);
}
