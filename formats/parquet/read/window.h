#pragma once
#include "formats/stream.h"

/* The part of a file that is in memory. Zeroed is none. */
typedef struct {
    GBytes *bytes;
    uint64_t start;
} Window;

void window_release(Window *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_release)

/* Makes `self` show the same bytes as `other`. */
void window_share(Window *self, const Window *other);

/* How many bytes from `offset` on are in memory. */
size_t window_held(const Window *self, uint64_t offset);

/* Returns the `size` bytes at `offset`. If they are not all in memory, it reads them and `ahead` more. */
const char *window_show(Window *self, Source *source, uint64_t offset, size_t size, size_t ahead, GError **error);
