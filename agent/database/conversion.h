#pragma once
#include "formats/stream.h"

/* Gives a field its `type` where that is not its `source_type`, in the same way whatever the driver. A value is kept
 * exactly or rejected. A date, time or timestamp read as a BIGINT is milliseconds from 1970-01-01 00:00 UTC. */

/* The types to ask a driver for, or NULL if it can fill `schema` itself. With `loosely_typed`, a source's column may
 * hold values of any type. */
Schema *conversion_input(const Schema *schema, bool loosely_typed);

/* Takes `reader`, which fills batches of `input`. */
Reader *conversion_reader_new(Reader *reader, Schema *input);
