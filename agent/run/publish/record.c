#include "agent/run/publish/record.h"

void staged_file_free(StagedFile *self)
{
    g_free(self->staged_name);
    g_free(self->final_name);
    g_free(self);
}

Record *record_new(const char *job, Schema *schema, const FileLayout *layout)
{
    Record *self = g_new(Record, 1);
    *self = (Record){
        .job = g_strdup(job),
        .schema = schema_ref(schema),
        .layout = *layout,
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
    g_free(self->id);
    g_clear_pointer(&self->time, g_date_time_unref);
    g_ptr_array_unref(self->retire);
    g_hash_table_unref(self->last_commits);
    g_free(self);
}
