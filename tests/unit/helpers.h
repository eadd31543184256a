#pragma once
#include "formats/stream.h"

/* A Sink that appends to `bytes`, which the caller keeps. */
Sink *memory_sink_new(GString *bytes);

/* Fails the test, showing the message, if `error` is set. */
void assert_no_error(const GError *error);

/* Fails the test unless `error` has this code and its message holds `fragment`. */
void expect_error(const GError *error, ErrorCode code, const char *fragment);
