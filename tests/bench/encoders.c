/* Times each writer alone, on seeded batches and into a sink that drops the bytes, and prints Markdown tables.
 * Usage: encoders [REGEX], which picks among the cases by "rows, format, codec". */
#include "agent/run/memory.h"
#include "agent/run/publish/staged_sink.h"
#include "formats/format.h"
#include "tests/bench/sample_rows.h"

#include <stdio.h>
#include <sys/resource.h>

#define BATCH_COUNT 16 /* Too many for the branch predictor to learn. */
#define THREADS 32
#define TRIES 5
#define WRITER_BYTES ((size_t)24 << 20)

typedef struct {
    Batch *batches[BATCH_COUNT];
    WriterOptions options;
    unsigned laps; /* Through the batches. */
} Work;

typedef struct {
    double seconds;
    double written_bytes;
    double waits; /* Times that the thread went to sleep, as it must for a lock that another holds. */
} Cost;

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static long thread_waits(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Returns a new Cost, whose seconds and bytes are those of one lap. */
static void *write_file(void *data)
{
    const Work *work = data;
    g_autoptr(GError) error = NULL;
    StagedFile file = {0};
    const Format *format = format_get(work->options.layout.format);
    Sink *sink = staged_sink_new(discarding_sink_new(), &file);
    g_autoptr(Writer) writer = format->open_writer(sink, work->batches[0]->schema, &work->options, &error);
    const double start = thread_seconds();
    const long waits = thread_waits();
    for (unsigned i = 0; !error && i < work->laps * BATCH_COUNT; i++)
        writer_write(writer, work->batches[i % BATCH_COUNT], &error);
    if (error || !writer_commit(writer, &error))
        g_error("%s", error->message);
    const Cost cost = {(thread_seconds() - start) / work->laps, (double)file.length / work->laps,
                       (double)(thread_waits() - waits)};
    return g_memdup2(&cost, sizeof cost);
}

/* The mean of the threads. */
static Cost run_threads(Work *work, unsigned count)
{
    GThread *threads[THREADS];
    for (unsigned i = 0; i < count; i++)
        threads[i] = g_thread_new(NULL, write_file, work);
    Cost mean = {0};
    for (unsigned i = 0; i < count; i++) {
        g_autofree Cost *cost = g_thread_join(threads[i]);
        mean = (Cost){mean.seconds + cost->seconds / count, cost->written_bytes, mean.waits + cost->waits / count};
    }
    return mean;
}

static Cost best_of_one_thread(Work *work)
{
    Cost best = run_threads(work, 1);
    for (unsigned i = 1; i < TRIES; i++) {
        const Cost cost = run_threads(work, 1);
        best = cost.seconds < best.seconds ? cost : best;
    }
    return best;
}

static void choose_layout(Work *work, FormatId format, Codec codec)
{
    work->options = (WriterOptions){.layout = {format, codec, text_style_default(false)}, .memory = WRITER_BYTES};
    work->laps = codec == CODEC_BZIP2 ? 1 : 8;
}

static void time_sample(const Sample *sample, const char *pattern)
{
    Work work;
    sample_fill(sample, work.batches, BATCH_COUNT);
    choose_layout(&work, FORMAT_TEXT, CODEC_NONE);
    const double text_bytes = run_threads(&work, 1).written_bytes;
    const double rows = (double)(work.batches[0]->row_count * BATCH_COUNT);
    const bool in_depth = sample == samples;

    for (FormatId id = FORMAT_TEXT; id <= (in_depth ? FORMAT_SEQUENCE : FORMAT_PARQUET); id++) {
        const Format *format = format_get(id);
        for (const Codec *codec = format->codecs; *codec && (in_depth || codec == format->codecs); codec++) {
            g_autofree char *name = g_strjoin(", ", sample->name, format->name, codec_name(*codec), NULL);
            if (!g_regex_match_simple(pattern, name, 0, 0))
                continue;
            choose_layout(&work, id, *codec);
            const Cost alone = best_of_one_thread(&work);
            printf("| %s | %s | %s | %.0f | %.0f | %.2f |", sample->name, format->name, codec_name(*codec),
                   text_bytes / alone.seconds / 1e6, alone.seconds / rows * 1e9, alone.written_bytes / text_bytes);
            if (in_depth && codec == format->codecs) {
                const Cost together = run_threads(&work, THREADS);
                printf(" %.2f | %.1f |\n", together.seconds / alone.seconds, together.waits);
            } else {
                printf("  |  |\n");
            }
        }
    }
    for (size_t i = 0; i < BATCH_COUNT; i++)
        batch_free(work.batches[i]);
}

int main(int argc, char **argv)
{
    memory_set_up();
    printf("| Rows | Format | Codec | MB of text / CPU s | ns / row | Size / text | CPU / row, %d threads / 1 | "
           "Waits / thread |\n| --- | --- | --- | --: | --: | --: | --: | --: |\n",
           THREADS);
    for (const Sample *sample = samples; sample->name; sample++)
        time_sample(sample, argc > 1 ? argv[1] : "");
    return 0;
}
