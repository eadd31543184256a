#include "agent/run/export/intake.h"

#include "agent/run/export/inspection.h"
#include "formats/growth.h"

#define TRAYS_PER_MAPPER 2

/* Rows in order are worth waiting for, for this part of the time that writing takes. */
#define PATIENCE_DIVISOR 4
#define MOST_PATIENCE (100 * G_TIME_SPAN_MILLISECOND)

typedef struct {
    Parcel parcel;
    Batch *read;
    size_t bytes; /* Of its strings, while it is full. */
} Tray;

struct Intake {
    IntakePlan plan;
    Cancel *cancel;
    GPtrArray *threads;
    size_t *sources; /* For each stored column, the one read. */

    GMutex mutex;
    GCond changed;
    GQueue empty;
    GQueue full;
    unsigned tray_count;
    size_t full_bytes;     /* In the queue or with a writer. */
    GThread *large_reader; /* The one mapper that may be taking in a large row. */
    unsigned next_piece;
    GQueue reading; /* The numbers of the unfinished pieces, lowest first. */
    GTimeSpan patience;
    int64_t last_taken;
    unsigned working;
    uint64_t rows;
    GError *error;
    bool is_closing;
};

static Tray *tray_new(const IntakePlan *plan)
{
    Tray *self = g_new0(Tray, 1);
    self->read = batch_new(plan->read);
    self->parcel.batch =
        (Batch){plan->stored, g_new(Column, plan->stored->count), 0, self->read->row_capacity, self->read->rejects};
    return self;
}

static void tray_free(void *data)
{
    Tray *self = data;
    batch_free(self->read);
    g_free(self->parcel.batch.columns);
    g_free(self);
}

static unsigned count_queued(const Intake *self, unsigned piece)
{
    unsigned count = 0;
    for (const GList *link = self->full.head; link; link = link->next)
        count += ((const Parcel *)link->data)->piece == piece;
    return count;
}

/* Mappers take turns at large rows. A turn lasts until the queue has room again, and so the row is written. */
static void await_turn(void *intake)
{
    Intake *self = intake;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    while (self->large_reader && self->large_reader != g_thread_self())
        g_cond_wait(&self->changed, &self->mutex);
    self->large_reader = g_thread_self();
}

/* With the mutex held. */
static void end_turn(Intake *self)
{
    if (self->large_reader != g_thread_self())
        return;
    self->large_reader = NULL;
    g_cond_broadcast(&self->changed);
}

/* NULL once the work is called off. No piece may take the trays of another. */
static Tray *take_empty(Intake *self, unsigned piece, bool is_first)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    while (!self->error && !self->is_closing) {
        const bool has_room = self->full_bytes <= self->plan.memory / 2 && count_queued(self, piece) < TRAYS_PER_MAPPER;
        if (has_room && !is_first) /* Opening a file may have taken in its first row. */
            end_turn(self);
        if (has_room && self->empty.length > 0)
            return g_queue_pop_head(&self->empty);
        if (has_room && self->tray_count <= TRAYS_PER_MAPPER * self->plan.mappers) {
            self->tray_count++;
            return tray_new(&self->plan);
        }
        g_cond_wait(&self->changed, &self->mutex);
    }
    return NULL;
}

static int by_piece(const void *queued, const void *added, void *unused G_GNUC_UNUSED)
{
    return ((const Parcel *)queued)->piece <= ((const Parcel *)added)->piece ? -1 : 1;
}

static void put(Intake *self, GQueue *queue, Tray *tray)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    self->full_bytes -= tray->bytes;
    tray->bytes = 0;
    for (size_t i = 0; queue == &self->full && i < tray->read->schema->count; i++)
        tray->bytes += tray->read->columns[i].bytes.size;
    self->full_bytes += tray->bytes;
    if (queue == &self->empty)
        batch_reset(tray->read); /* That lets go of a large value's room. */
    g_queue_insert_sorted(queue, tray, by_piece, NULL);
    g_cond_broadcast(&self->changed);
}

static bool fill(const Intake *self, Tray *tray, Reader *reader, GError **error)
{
    Parcel *parcel = &tray->parcel;
    if (!cancel_check(self->cancel, error) || !reader_read(reader, tray->read, error))
        return false;
    g_autoptr(GArray) faults = inspect_batch(self->plan.target, tray->read, NULL);
    if (faults->len > 0) {
        const Fault *fault = &g_array_index(faults, Fault, 0);
        g_autofree char *place = feed_locate(self->plan.feed, parcel->piece, parcel->first_row + fault->row);
        return fail(error, ERROR_FATAL, "%s, %s" FAULT_HINT, place, fault->description);
    }
    parcel->batch.row_count = tray->read->row_count;
    for (size_t i = 0; i < self->plan.stored->count; i++)
        parcel->batch.columns[i] = tray->read->columns[self->sources[i]];
    return true;
}

/* False with no error if the work was called off. */
static bool read_piece(Intake *self, unsigned piece, GError **error)
{
    growth_watch(await_turn, self);
    g_autoptr(Reader) reader =
        feed_read(self->plan.feed, piece, self->plan.memory / self->plan.mappers, self->cancel, error);
    growth_watch(NULL, NULL);
    uint64_t rows = 0;
    for (Tray *tray; reader && (tray = take_empty(self, piece, rows == 0));) {
        tray->parcel.piece = piece;
        tray->parcel.first_row = rows;
        growth_watch(await_turn, self);
        const bool filled = fill(self, tray, reader, error);
        growth_watch(NULL, NULL);
        const size_t count = filled ? tray->read->row_count : 0;
        put(self, count > 0 ? &self->full : &self->empty, tray);
        if (count == 0)
            return filled;
        rows += count;
    }
    return false;
}

static void *work(void *intake)
{
    Intake *self = intake;
    g_autoptr(GError) error = NULL;
    g_mutex_lock(&self->mutex);
    for (bool goes_on = true; goes_on && self->next_piece < feed_piece_count(self->plan.feed);) {
        const unsigned piece = self->next_piece++;
        g_queue_push_tail(&self->reading, GUINT_TO_POINTER(piece));
        g_mutex_unlock(&self->mutex);
        goes_on = read_piece(self, piece, &error);
        g_mutex_lock(&self->mutex);
        end_turn(self);
        g_queue_remove(&self->reading, GUINT_TO_POINTER(piece));
        g_cond_broadcast(&self->changed);
    }
    if (!self->error)
        self->error = g_steal_pointer(&error);
    self->working--;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->mutex);
    return NULL;
}

Intake *intake_start(const IntakePlan *plan, Cancel *cancel)
{
    Intake *self = g_new(Intake, 1);
    *self = (Intake){*plan, cancel_new(cancel), g_ptr_array_new(), .sources = g_new(size_t, plan->stored->count)};
    for (size_t i = 0; i < plan->stored->count; i++)
        self->sources[i] = (size_t)schema_find(plan->read, plan->stored->fields[i].source_name);
    g_mutex_init(&self->mutex);
    g_cond_init(&self->changed);
    self->working = self->plan.mappers = CLAMP(feed_piece_count(plan->feed), 1, plan->mappers);
    while (self->threads->len < self->plan.mappers)
        g_ptr_array_add(self->threads, g_thread_new("mapper", work, self));
    return self;
}

Intake *intake_of_count(uint64_t rows)
{
    Intake *self = g_new(Intake, 1);
    *self = (Intake){.cancel = cancel_new(NULL), .threads = g_ptr_array_new(), .rows = rows};
    g_mutex_init(&self->mutex);
    g_cond_init(&self->changed);
    return self;
}

static bool await_rows(Intake *self, GError **error)
{
    while (!self->error && self->full.length == 0 && self->working > 0)
        g_cond_wait(&self->changed, &self->mutex);
    if (self->error)
        g_propagate_error(error, g_error_copy(self->error));
    return !self->error;
}

static bool next_is_in_order(const Intake *self)
{
    const GList *earliest = self->reading.head;
    return !earliest ||
           (self->full.head && ((const Parcel *)self->full.head->data)->piece <= GPOINTER_TO_UINT(earliest->data));
}

/* While the server is the slower side, rows thus keep the source's order, in which an index often grows fastest. */
static void await_order(Intake *self)
{
    const int64_t now = g_get_monotonic_time();
    const int64_t deadline = now + MIN(self->patience + (now - self->last_taken) / PATIENCE_DIVISOR, MOST_PATIENCE);
    while (!self->error && !next_is_in_order(self) && g_cond_wait_until(&self->changed, &self->mutex, deadline)) {
    }
    self->patience = MAX(deadline - g_get_monotonic_time(), 0);
}

void intake_give_back(Intake *self, Parcel **parcel)
{
    if (*parcel)
        put(self, &self->empty, (Tray *)g_steal_pointer(parcel));
}

bool intake_next(Intake *self, Parcel **parcel, GError **error)
{
    intake_give_back(self, parcel);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    await_order(self);
    if (!await_rows(self, error))
        return false;
    self->last_taken = g_get_monotonic_time();
    *parcel = g_queue_pop_head(&self->full);
    self->rows += *parcel ? (*parcel)->batch.row_count : 0;
    meter_set(self->plan.meter, self->rows);
    return true;
}

bool intake_has_rows(Intake *self, bool *out_has_rows, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    const bool known = await_rows(self, error);
    *out_has_rows = self->rows > 0 || self->full.length > 0;
    return known;
}

uint64_t intake_rows(Intake *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return self->rows;
}

bool intake_has_failed(Intake *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    return self->error != NULL;
}

void intake_free(Intake *self)
{
    g_mutex_lock(&self->mutex);
    self->is_closing = true;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->mutex);
    cancel_fire(self->cancel, "the export has ended");
    for (unsigned i = 0; i < self->threads->len; i++)
        g_thread_join(self->threads->pdata[i]);
    g_ptr_array_unref(self->threads);
    g_queue_clear_full(&self->empty, tray_free);
    g_queue_clear_full(&self->full, tray_free);
    g_clear_error(&self->error);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->mutex);
    cancel_free(self->cancel);
    g_free(self->sources);
    g_free(self);
}
