#pragma once
#include "formats/stream.h"

/* A Sink that appends to `bytes`, which the caller keeps. */
Sink *memory_sink_new(GString *bytes);

/* A Source over a copy of these bytes. */
Source *memory_source_new(const void *data, size_t size);

/* Fails the test, showing the message, if `error` is set. */
void assert_no_error(const GError *error);

/* Fails the test unless `error` has this code and its message holds `fragment`. */
void expect_error(const GError *error, ErrorCode code, const char *fragment);
