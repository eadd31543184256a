#include "agent/run/partition/partitioner.h"

#include "agent/hive/partition_names.h"
#include "agent/run/partition/closer.h"
#include "agent/run/partition/keys.h"
#include "formats/batch_rows.h"
#include "formats/value/print.h"

/* Stops a job that partitions by an id or the like. A file takes about 2 KB in the commit, so these fit in the default
 * memory-limit, which is for at least four mappers. */
#define MAX_FILES_PER_MAPPER 12500U
#define LEAST_MAPPERS 4

struct Partitioner {
    Consumer base;
    Consumer *inner;
    Destination *destination;
    size_t *key_places; /* Of each column of `partition-by` in the source. */
    Schema *rest;       /* The other columns. */
    size_t *rest_places;
    int finished_files; /* Atomic. */
};

typedef struct {
    Writer base;
    Partitioner *owner;
    Task task; /* As the inner consumer sees it. */
    Cancel *cancel;
    Closer *closer;
    unsigned counted_files; /* Its share of the owner's `finished_files`. */
    Batch *piece;
    Column *columns; /* For a view of a whole batch. */
    uint32_t *rows;  /* Counts up from 0. */

    GString *next_folder;
    PartitionFiles *open; /* NULL before the first row. */
} PartitionWriter;

static bool add_level(PartitionWriter *self, const Batch *batch, size_t place, size_t row, GError **error)
{
    const Column *column = &batch->columns[place];
    const Field *field = &batch->schema->fields[place];
    g_autoptr(GError) cause = NULL;
    if (column_is_valid(column, row)) {
        g_autofree char *printed = column->stored == STORED_BYTES ? NULL : column_value_to_string(column, row);
        size_t size = printed ? strlen(printed) : 0;
        const char *value = printed ? printed : column_bytes(column, row, &size);
        if (partition_name_add(self->next_folder, field->name, value, size, self->owner->destination->job->hive_table,
                               &cause))
            return true;
    }
    if (self->task.misfits)
        error = misfits_count(self->task.misfits, self->task.index, field->source_name);
    return fail(error, ERROR_FATAL,
                "column '%s': %s\nhint: leave such rows out with 'where', or give them another value in a 'query'",
                field->source_name, cause ? cause->message : "NULL cannot name a partition");
}

static bool name_folder(PartitionWriter *self, const Batch *batch, size_t row, GError **error)
{
    const Destination *destination = self->owner->destination;
    g_string_assign(self->next_folder, destination->partitions.fixed);
    for (unsigned i = 0; i < destination->job->partition_by_count; i++)
        if (!add_level(self, batch, self->owner->key_places[i], row, error))
            return false;
    return true;
}

static bool close_folder(PartitionWriter *self, GError **error)
{
    if (!self->open)
        return true;
    const unsigned count = MAX(self->open->files->len, 1);
    closer_start(self->closer, g_steal_pointer(&self->open));
    self->counted_files += count;
    const unsigned limit = MAX_FILES_PER_MAPPER * MAX(self->owner->destination->job->mappers, LEAST_MAPPERS);
    return (unsigned)g_atomic_int_add(&self->owner->finished_files, (int)count) + count <= limit ||
           fail(error, ERROR_FATAL,
                "the partitions take more than %u files\n"
                "hint: partition by columns with fewer values, or set 'split-by' to the first of them",
                limit);
}

static void open_folder(PartitionWriter *self, const char *folder)
{
    Consumer *consumer = self->owner->inner;
    PartitionFiles *open = self->open = g_new0(PartitionFiles, 1);
    self->task.folder = open->folder = g_strdup(folder);
    open->files = g_ptr_array_new_with_free_func(consumer->free_product);
    open->writer = consumer->open(consumer, &self->task, self->cancel, open->files);
}

static size_t end_of_equal_bytes(const Column *column, size_t first, size_t end)
{
    size_t size;
    const char *value = column_bytes(column, first, &size);
    for (size_t row = first + 1; row < end; row++) {
        size_t other_size;
        const char *other = column_bytes(column, row, &other_size);
        if (other_size != size || memcmp(other, value, size) != 0)
            return row;
    }
    return end;
}

/* The first row before `end` whose value is not that of row `first`, which is not NULL; else `end`. */
static size_t end_of_equal_values(const Column *column, size_t first, size_t end)
{
    if (column->stored == STORED_BYTES)
        return end_of_equal_bytes(column, first, end);
    size_t row = first + 1;
    if (column->stored == STORED_WIDE) {
        while (row < end && column->wides[row] == column->wides[first] && column_is_valid(column, row))
            row++;
    } else {
        while (row < end && column->integers[row] == column->integers[first] && column_is_valid(column, row))
            row++;
    }
    return row;
}

static bool pass_on(PartitionWriter *self, const Batch *batch, GError **error)
{
    return closer_make_room(self->closer, self->open, batch, error) && writer_write(self->open->writer, batch, error);
}

static bool write_rows(PartitionWriter *self, const Batch *batch, size_t first, size_t end, GError **error)
{
    const Partitioner *owner = self->owner;
    if (end - first < batch->row_count) {
        batch_reset(self->piece);
        batch_append_rows(self->piece, batch, owner->rest_places, self->rows + first, end - first);
        return pass_on(self, self->piece, error);
    }
    for (size_t i = 0; i < owner->rest->count; i++)
        self->columns[i] = batch->columns[owner->rest_places[i]];
    const Batch view = {owner->rest, self->columns, batch->row_count, batch->row_capacity, self->piece->rejects};
    return pass_on(self, &view, error);
}

static bool partitions_write(Writer *writer, const Batch *batch, GError **error)
{
    PartitionWriter *self = (PartitionWriter *)writer;
    const Partitioner *owner = self->owner;
    for (size_t first = 0; first < batch->row_count;) {
        if (!cancel_check(self->cancel, error))
            return false;
        if (!name_folder(self, batch, first, error)) {
            if (!self->task.misfits)
                return false;
            first++;
            continue;
        }
        if (!self->open || !g_str_equal(self->open->folder, self->next_folder->str)) {
            if (!close_folder(self, error))
                return false;
            open_folder(self, self->next_folder->str);
        }
        size_t end = batch->row_count;
        for (unsigned i = 0; i < owner->destination->job->partition_by_count; i++)
            end = end_of_equal_values(&batch->columns[owner->key_places[i]], first, end);
        if (!write_rows(self, batch, first, end, error))
            return false;
        first = end;
    }
    return true;
}

static bool partitions_commit(Writer *writer, GError **error)
{
    PartitionWriter *self = (PartitionWriter *)writer;
    if (!close_folder(self, error) || !closer_finish(self->closer, error))
        return false;
    self->counted_files = 0;
    return true;
}

static void partitions_destroy(Writer *writer)
{
    PartitionWriter *self = (PartitionWriter *)writer;
    g_atomic_int_add(&self->owner->finished_files, -(int)self->counted_files);
    g_clear_pointer(&self->open, partition_files_free);
    closer_free(self->closer);
    batch_free(self->piece);
    g_free(self->columns);
    g_free(self->rows);
    g_string_free(self->next_folder, true);
    g_free(self);
}

static Writer *open_partitions(Consumer *consumer, const Task *task, Cancel *cancel, GPtrArray *files)
{
    static const WriterDriver driver = {partitions_write, partitions_commit, partitions_destroy};
    Partitioner *owner = (Partitioner *)consumer;
    Batch *piece = batch_new(owner->rest); /* With fewer columns, it holds no fewer rows. */
    PartitionWriter *self = g_new(PartitionWriter, 1);
    *self = (PartitionWriter){
        .base.driver = &driver,
        .owner = owner,
        .task = *task,
        .cancel = cancel,
        .closer = closer_new(files, task->writer_memory),
        .piece = piece,
        .columns = g_new(Column, owner->rest->count),
        .rows = g_new(uint32_t, piece->row_capacity),
        .next_folder = g_string_new(NULL),
    };
    self->task.schema = owner->rest;
    for (uint32_t row = 0; row < piece->row_capacity; row++)
        self->rows[row] = row;
    /* A partition that the job names in full exists even with no rows. */
    if (owner->destination->job->partition_by_count == 0)
        open_folder(self, owner->destination->partitions.fixed);
    return &self->base;
}

static void find_rest(Partitioner *self, const Schema *source)
{
    g_autofree bool *is_key = g_new0(bool, source->count);
    for (unsigned i = 0; i < self->destination->job->partition_by_count; i++)
        is_key[self->key_places[i]] = true;
    g_clear_pointer(&self->rest, schema_unref);
    self->rest = schema_new();
    self->rest_places = g_renew(size_t, self->rest_places, source->count);
    for (size_t i = 0; i < source->count; i++) {
        if (is_key[i])
            continue;
        self->rest_places[self->rest->count] = i;
        schema_add_copy(self->rest, &source->fields[i]);
    }
}

static bool prepare(Consumer *consumer, Schema *source, GError **error)
{
    Partitioner *self = (Partitioner *)consumer;
    Schema *keys = partition_keys_choose(self->destination->job, source, self->key_places, error);
    if (!keys)
        return false;
    schema_unref(self->destination->partitions.keys);
    self->destination->partitions.keys = keys;
    self->finished_files = 0;
    find_rest(self, source);
    if (!self->inner->prepare(self->inner, self->rest, error))
        return false;
    for (size_t i = 0; i < self->rest->count; i++)
        schema_replace(source, self->rest_places[i], &self->rest->fields[i]);
    return true;
}

static bool sort(Consumer *consumer, Selection *selection, Connection *connection, G_GNUC_UNUSED unsigned *mappers,
                 GError **error)
{
    Destination *destination = ((Partitioner *)consumer)->destination;
    const Job *job = destination->job;
    if (job->partition_by_count == 0)
        return true;
    destination->sorts_each_range = connection->holds_whole_result;
    if (destination->sorts_each_range)
        publisher_stage_aside(destination->publisher, true);
    return selection_group(selection, connection, job->partition_by, job->partition_by_count, error);
}

static void pack_plan(Consumer *consumer, Pack *pack)
{
    Partitioner *self = (Partitioner *)consumer;
    pack_text(pack, &self->destination->partitions.fixed);
    pack_plain(pack, self->key_places, self->destination->job->partition_by_count * sizeof(size_t));
    pack_schema(pack, &self->rest);
    const size_t count = self->rest ? self->rest->count : 0;
    self->rest_places = g_renew(size_t, self->rest_places, count);
    pack_plain(pack, self->rest_places, count * sizeof(size_t));
    self->inner->pack_plan(self->inner, pack);
}

static bool pack_result(Consumer *consumer, Pack *pack, GPtrArray *files, GError **error)
{
    Consumer *inner = ((Partitioner *)consumer)->inner;
    return inner->pack_result(inner, pack, files, error);
}

Partitioner *partitioner_new(Destination *destination, Consumer *inner)
{
    Partitioner *self = g_new(Partitioner, 1);
    *self = (Partitioner){
        .base = {.prepare = prepare,
                 .open = open_partitions,
                 .free_product = inner->free_product,
                 .narrow = sort,
                 .pack_plan = pack_plan,
                 .pack_result = pack_result},
        .inner = inner,
        .destination = destination,
        .key_places = g_new(size_t, destination->job->partition_by_count),
    };
    return self;
}

Consumer *partitioner_consumer(Partitioner *self)
{
    return &self->base;
}

void partitioner_free(Partitioner *self)
{
    g_free(self->key_places);
    g_clear_pointer(&self->rest, schema_unref);
    g_free(self->rest_places);
    g_free(self);
}
