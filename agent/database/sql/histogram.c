#include "agent/database/sql/histogram.h"

/* A cut is off by at most half a bucket, so a task by at most this fraction of its share. */
#define BUCKETS_PER_TASK 8

static void bucket_clear(void *data)
{
    g_strfreev(((Bucket *)data)->start);
}

Histogram *histogram_new(void)
{
    Histogram *self = g_array_new(false, false, sizeof(Bucket));
    g_array_set_clear_func(self, bucket_clear);
    return self;
}

void histogram_add(Histogram *self, GStrv start, double rows)
{
    const Bucket bucket = {start, rows};
    if (start || self->len == 0)
        g_array_append_val(self, bucket);
    else
        g_array_index(self, Bucket, self->len - 1).rows += rows;
}

void histogram_add_literal(Histogram *self, char *literal, double rows)
{
    char *start[] = {literal, NULL};
    histogram_add(self, literal ? g_memdup2(start, sizeof start) : NULL, rows);
}

double histogram_rows(const Histogram *self, size_t first, size_t end)
{
    double rows = 0;
    for (size_t i = first; i < end; i++)
        rows += histogram_at(self, i)->rows;
    return rows;
}

bool histogram_is_fine(const Histogram *self, Grain grain)
{
    const double total = histogram_rows(self, 0, self->len);
    const double limit = MIN(total / grain.tasks / BUCKETS_PER_TASK, 2 * grain.range_rows);
    for (size_t i = 0; i < self->len; i++)
        if (histogram_at(self, i)->rows > limit)
            return false;
    return total > 0;
}

void histogram_divide(const Histogram *self, size_t first, size_t end, size_t parts, GArray *starts)
{
    double rows_left = histogram_rows(self, first, end);
    size_t next = first;
    for (parts = MIN(parts, end - first); parts > 0; parts--) {
        g_array_append_val(starts, next);
        const double share = rows_left / (double)parts;
        double rows = histogram_at(self, next++)->rows;
        while (end - next >= parts && rows + histogram_at(self, next)->rows / 2 <= share)
            rows += histogram_at(self, next++)->rows;
        rows_left -= rows;
    }
}
