#pragma once
#include "formats/codec.h"

/* A file read from start to end, and expanded on the way. It holds about 4 MB more than its user asks to see. */
typedef struct Input Input;

/* Bytes that have been read and not yet skipped. BUFFER_SLACK more follow them, and all may be overwritten. */
typedef struct {
    char *data;
    size_t size;
    bool is_last; /* The file ends with them. */
} Window;

/* Owns `source`. Deflate, Snappy and LZ4 are framed as Hadoop frames them. */
Input *input_new(Source *source, Codec codec);
/* Before the first peek. Leaves out the stored bytes before `start`, and from `end` on. */
void input_narrow(Input *self, uint64_t start, uint64_t end);
/* Before the first peek, for a user who wants little of the file: asks the source for less at a time. */
void input_sip(Input *self);
/* Shows at least `size` bytes, or all that are left. Earlier windows are no longer valid. */
bool input_peek(Input *self, size_t size, Window *out_window, GError **error);
/* At most what the last window showed, which stays valid. */
void input_skip(Input *self, size_t size);
/* How many bytes have been skipped. */
uint64_t input_offset(const Input *self);
/* A second view of the file, from where this one is, to look far ahead without holding what lies between. It belongs to
 * `self`, and is valid until the next call. */
Input *input_scout(Input *self, GError **error);
void input_free(Input *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* The codec that a text file's name ends in: .gz, .zst, .bz2, .deflate, .snappy or .lz4. Else CODEC_NONE. */
Codec codec_of_text_file(const char *name);
