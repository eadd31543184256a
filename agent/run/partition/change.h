#pragma once
#include "agent/hive/partitions.h"
#include "agent/run/publish/publisher.h"

/* Fills in a zeroed HivePartitions as a run goes on. */

/* Once the target is recovered. It has no keys and no folders yet. */
bool partitions_start(HivePartitions *self, const Job *job, Publisher *publisher, const TargetState *target,
                      GError **error);

/* Notes the folders of a record's files, whether it is committed or not yet. */
void partitions_note_files(HivePartitions *self, const Record *record);

/* Whether the record has written the partition that the job names, if it names one. */
bool partitions_match_record(const HivePartitions *self, const Record *record);

void partitions_clear(HivePartitions *self);
