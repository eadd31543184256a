#pragma once
#include "agent/database/postgres/session.h"

/* The messages of one COPY TO STDOUT. */
typedef struct {
    PostgresSession *session;
    struct ssl_st *tls;
    bool through_library;
    bool in_progress; /* The server has more to say. */
    size_t received;  /* Bytes so far. */
    char *input;
    const char *next, *end; /* What is unread of `input`. */
} CopyStream;

/* `self` needs copy_stream_clear even if this fails. */
bool copy_stream_start(CopyStream *self, PostgresSession *session, const char *sql, GError **error);

/* Appends the next message to `out`, or clears `in_progress` once the server has said that all went well. */
bool copy_stream_take(CopyStream *self, Buffer *out, GError **error);

/* Before the end, this breaks the connection. */
void copy_stream_clear(CopyStream *self);
