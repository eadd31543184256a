#include "agent/run/publish/record.h"

#include <xxhash.h>

void staged_file_free(StagedFile *self)
{
    g_free(self->staged_name);
    g_free(self->folder);
    g_free(self->stem);
    g_free(self->final_name);
    g_free(self);
}

JobState *job_state_new(json_t *values, StagedFile *attachment)
{
    JobState *self = g_rc_box_new(JobState);
    *self = (JobState){.values = values, .attachment = attachment};
    return self;
}

static void job_state_clear(void *data)
{
    JobState *self = data;
    json_decref(self->values);
    g_clear_pointer(&self->content, g_bytes_unref);
    g_clear_pointer(&self->attachment, staged_file_free);
}

void job_state_attach(JobState *self, uint64_t rows, GBytes *content)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(content, &size);
    self->attachment = g_new(StagedFile, 1);
    *self->attachment = (StagedFile){.rows = rows, .length = size, .checksum = XXH3_64bits(data, size)};
    self->content = content;
}

static void job_state_unref(JobState *self)
{
    g_rc_box_release_full(self, job_state_clear);
}

Record *record_new(const char *job, Schema *schema, const FileLayout *layout)
{
    Record *self = g_new(Record, 1);
    *self = (Record){
        .job = g_strdup(job),
        .schema = schema_ref(schema),
        .partitions = schema_new(),
        .layout = *layout,
        .superseded = g_ptr_array_new_with_free_func((GDestroyNotify)staged_file_free),
        .states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)job_state_unref),
        .files = g_ptr_array_new_with_free_func((GDestroyNotify)staged_file_free),
        .retire = g_ptr_array_new_with_free_func(g_free),
        .last_commits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return self;
}

void record_free(Record *self)
{
    g_free(self->job);
    schema_unref(self->schema);
    g_ptr_array_unref(self->files);
    schema_unref(self->partitions);
    g_free(self->watermark);
    g_free(self->hive_table);
    g_clear_pointer(&self->state, job_state_unref);
    g_ptr_array_unref(self->superseded);
    g_hash_table_unref(self->states);
    g_free(self->id);
    g_clear_pointer(&self->time, g_date_time_unref);
    g_ptr_array_unref(self->retire);
    g_hash_table_unref(self->last_commits);
    g_free(self);
}
