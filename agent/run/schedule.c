#include "agent/run/schedule.h"

#include "agent/net/timeout.h"
#include "agent/run/partition/keys.h"
#include "agent/run/table_jobs.h"
#include "agent/run/target_folder.h"

#define LEAST_PAUSE_MICROS 200000
#define MOST_PAUSE_MICROS 15000000
/* A small table is read in a few milliseconds, but may then wait 400 ms for HDFS to close its files. */
#define MOST_SPARE_THREADS 28U

struct Turn {
    GAsyncQueue *free_turns;
    bool is_held;
};

typedef struct {
    const Job *job;
    const Job *origin; /* The same, or the `tables` job that it is one table of. */
    Report *report;
    GPtrArray *followers; /* Of Step: those that wait for this one. */
    unsigned blockers;
    bool is_small_table;
    bool is_done;
} Step;

typedef struct {
    const Schedule *schedule;
    RunContext context;
    GPtrArray *steps;
    GHashTable *claims; /* From what only one step may have at a time, to a GPtrArray of the steps that want it. */
    GPtrArray *table_jobs;
    GAsyncQueue *ready; /* Steps that can start. The Runner itself tells a thread to end. */
    GAsyncQueue *free_turns;
    unsigned small_tables;
    GMutex mutex;
    GCond step_done;
} Runner;

static void step_free(void *data)
{
    Step *self = data;
    report_free(self->report);
    g_ptr_array_unref(self->followers);
    g_free(self);
}

/* Takes `claim`. */
static void queue_for(Runner *self, Step *step, char *claim)
{
    GPtrArray *queue = g_hash_table_lookup(self->claims, claim);
    if (queue) {
        const Step *ahead = queue->pdata[queue->len - 1];
        g_ptr_array_add(ahead->followers, step);
        step->blockers++;
    }
    queue = queue ? g_ptr_array_ref(queue) : g_ptr_array_new();
    g_ptr_array_add(queue, step);
    g_hash_table_replace(self->claims, claim, queue);
}

static Step *add_step(Runner *self, const Job *job)
{
    Step *step = g_new(Step, 1);
    *step = (Step){.job = job, .origin = job, .report = report_new(job->name), .followers = g_ptr_array_new()};
    g_ptr_array_add(self->steps, step);
    return step;
}

/* The same text for the usual spellings of one folder. NULL if Hive chooses it. */
static char *folder_claim(const Job *job)
{
    if (job->export_dir)
        return g_canonicalize_filename(job->export_dir, "/~");
    if (!job->target_dir && !job->warehouse_dir)
        return NULL;
    g_autofree char *table = job->target_dir ? NULL : target_name_in_warehouse(job);
    g_autofree char *folder = g_build_path("/", job->target_dir ? job->target_dir : job->warehouse_dir, table, NULL);
    return g_canonicalize_filename(folder, "/~");
}

/* Two databases with a table of one name are enough for this, and both jobs would report success. */
static bool check_deletes_no_other_job(const Runner *self, const Job *job, const char *claim, GError **error)
{
    const GPtrArray *queue = claim && job->delete_target ? g_hash_table_lookup(self->claims, claim) : NULL;
    for (unsigned i = 0; queue && i < queue->len; i++) {
        const Job *ahead = ((const Step *)queue->pdata[i])->job;
        if (!job_is_export(ahead) && !partition_replace_spares(job, ahead))
            return fail(error, ERROR_FATAL,
                        "it would delete the rows of job '%s', which has the same target\n"
                        "hint: give each its own folder and Hive table, or this one 'append: true'",
                        ahead->name);
    }
    return true;
}

static Step *add_job(Runner *self, const Job *job)
{
    Step *step = add_step(self, job);
    const char *hive_table = job->hive_table ? job->hive_table : job->export_hive_table;
    g_autofree char *table = hive_table ? g_ascii_strdown(hive_table, -1) : NULL;
    g_autofree char *folder = folder_claim(job);
    step->is_done = !check_deletes_no_other_job(self, job, table, &step->report->error) ||
                    !check_deletes_no_other_job(self, job, folder, &step->report->error);
    if (table && !step->is_done)
        queue_for(self, step, g_steal_pointer(&table));
    if (folder && !step->is_done)
        queue_for(self, step, g_steal_pointer(&folder));
    if (job->hbase) /* To add a family takes the table offline. */
        queue_for(self, step, g_strconcat("hbase ", job->hbase->table, NULL));
    if (job_is_export(job)) /* One table's rows may refer to another's. */
        queue_for(self, step, g_strconcat("into ", job->source->url, NULL));
    return step;
}

static bool is_wanted(const Schedule *self, const Job *origin, const char *name)
{
    return !self->wants || self->wants(origin, name, self->data);
}

static void add_tables(Runner *self, const Job *job)
{
    GError *error = NULL;
    g_autoptr(Timeout) timeout = timeout_new(self->schedule->cancel, job->timeout_seconds);
    Pool *pool = sources_get(self->context.sources, job->source, timeout_cancel(timeout), &error);
    GPtrArray *table_jobs =
        pool ? table_jobs_list(job, pool, self->schedule->parallel, timeout_cancel(timeout), &error) : NULL;
    if (!table_jobs) {
        Step *step = add_step(self, job);
        step->report->error = error;
        step->is_done = true;
        return;
    }
    g_ptr_array_add(self->table_jobs, table_jobs);
    for (unsigned i = 0; i < table_jobs->len; i++) {
        const TableJob *one = table_jobs->pdata[i];
        if (!is_wanted(self->schedule, job, one->job.name))
            continue;
        Step *step = add_job(self, &one->job);
        step->origin = job;
        step->is_small_table = !one->is_large;
        self->small_tables += step->is_small_table;
        if (one->is_large && !step->is_done) /* Each uses all the job's mappers and memory. */
            queue_for(self, step, g_strdup_printf("%p", (const void *)job));
    }
}

void turn_pass_on(Turn *self)
{
    if (!self || !self->is_held)
        return;
    self->is_held = false;
    g_async_queue_push(self->free_turns, self->free_turns);
}

static void act_when_unlocked(const Runner *self, Step *step, Turn *turn, Meter *meter, Cancel *cancel)
{
    RunContext context = self->context;
    context.turn = step->is_small_table ? turn : NULL;
    const int64_t start = g_get_monotonic_time();
    for (int64_t pause = 0; cancel_sleep(cancel, pause, &step->report->error);) {
        step->report->meter = meter;
        self->schedule->action(step->job, &context, cancel, step->report, &step->report->error);
        const int64_t waited = g_get_monotonic_time() - start;
        if (!error_is(step->report->error, ERROR_LOCKED) ||
            (uint64_t)waited / G_USEC_PER_SEC >= self->schedule->wait_seconds)
            return;
        meter_enter(meter, "waiting");
        report_free(step->report);
        step->report = report_new(step->job->name);
        pause = CLAMP(waited / 4, LEAST_PAUSE_MICROS, MOST_PAUSE_MICROS);
    }
}

static void run_step(Runner *self, Step *step, Turn *turn)
{
    const int64_t start = g_get_monotonic_time();
    Timeout *timeout = timeout_new(self->schedule->cancel, step->job->timeout_seconds);
    Meter *meter = self->schedule->start_meter ? self->schedule->start_meter(step->job->name) : NULL;
    act_when_unlocked(self, step, turn, meter, timeout_cancel(timeout));
    step->report->meter = NULL;
    if (meter)
        self->schedule->stop_meter(meter);
    timeout_free(timeout);
    step->report->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    for (unsigned i = 0; i < step->followers->len; i++) {
        Step *follower = step->followers->pdata[i];
        if (--follower->blockers == 0)
            g_async_queue_push(self->ready, follower);
    }
    step->is_done = true;
    g_cond_signal(&self->step_done);
}

static void *work(void *runner)
{
    Runner *self = runner;
    for (void *step = NULL; step != self;) {
        Turn turn = {g_async_queue_pop(self->free_turns), true};
        step = g_async_queue_pop(self->ready);
        if (step != self)
            run_step(self, step, &turn);
        turn_pass_on(&turn);
    }
    return NULL;
}

/* A GThreadPool cannot be joined, and its threads would race with the libraries' clean-up at exit. */
static void run_steps(Runner *self)
{
    g_autoptr(GAsyncQueue) ready = self->ready = g_async_queue_new();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_autoptr(GAsyncQueue) free_turns = self->free_turns = g_async_queue_new();
    const unsigned turns = self->schedule->parallel;
    for (unsigned i = 0; i < turns; i++)
        g_async_queue_push(free_turns, free_turns);
    /* One at a time means that each job has ended before the next starts. */
    const unsigned spare = turns > 1 ? MIN(self->small_tables, MOST_SPARE_THREADS) : 0;
    while (threads->len < MIN(turns + spare, self->steps->len))
        g_ptr_array_add(threads, g_thread_new("job", work, self));
    g_mutex_lock(&self->mutex);
    for (unsigned i = 0; i < self->steps->len; i++) {
        Step *step = self->steps->pdata[i];
        if (step->blockers == 0 && !step->is_done)
            g_async_queue_push(self->ready, step);
    }
    for (unsigned i = 0; i < self->steps->len; i++) {
        const Step *step = self->steps->pdata[i];
        while (!step->is_done)
            g_cond_wait(&self->step_done, &self->mutex);
        g_mutex_unlock(&self->mutex);
        self->schedule->deliver(step->origin, step->report, self->schedule->data);
        g_mutex_lock(&self->mutex);
    }
    g_mutex_unlock(&self->mutex);
    for (unsigned i = 0; i < threads->len; i++)
        g_async_queue_push(ready, self);
    for (unsigned i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
}

void schedule_run(const Schedule *self, const GPtrArray *jobs, const Site *site)
{
    g_autoptr(Sources) sources = sources_new(site);
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(step_free);
    g_autoptr(GHashTable) claims =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) table_jobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    Runner runner = {self, {site, sources, self->options, NULL}, steps, claims, .table_jobs = table_jobs};
    g_mutex_init(&runner.mutex);
    g_cond_init(&runner.step_done);
    for (unsigned i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (!is_wanted(self, job, job->name))
            continue;
        if (job->tables_count > 0)
            add_tables(&runner, job);
        else
            add_job(&runner, job);
    }
    run_steps(&runner);
    g_cond_clear(&runner.step_done);
    g_mutex_clear(&runner.mutex);
}
