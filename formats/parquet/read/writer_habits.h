#pragma once
#include "formats/thrift/thrift.h"

/* How days before 1582-10-15 are numbered. */
typedef enum { CALENDAR_PROLEPTIC, CALENDAR_HYBRID, CALENDAR_UNKNOWN } Calendar;

/* What was done to dates or timestamps on their way into a file. Zeroed is nothing. */
typedef struct {
    Calendar calendar;
    bool zone_moved_old_times; /* By Java's old rules, which differ from everyone's before 1900. */
    GTimeZone *zone;           /* Wall clocks of this zone were turned into UTC. */
} Reckoning;

/* Where Spark and Hive depart from the format, as the footer shows. */
typedef struct {
    Reckoning dates;
    Reckoning instants; /* INT64 timestamps that are adjusted to UTC. */
    Reckoning int96;
    bool int96_is_instant;
    char *unknown_zone; /* Set if INT96 cannot be shifted back. */
} WriterHabits;

void writer_habits_init(WriterHabits *self, const ThriftValue *file_metadata);
void writer_habits_release(WriterHabits *self);

/* Both give back the value that the writer was given, or return false if it cannot be known or held. */
bool reckoning_restore_day(const Reckoning *self, int64_t *day);
bool reckoning_restore_timestamp(const Reckoning *self, int64_t *micros);

/* The first day from which both leave a value as it is. */
int64_t reckoning_first_plain_day(const Reckoning *self);
