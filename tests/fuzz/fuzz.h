#pragma once
#include "formats/stream.h"

/* What is left of one input. It does not end in NUL. */
typedef struct {
    const char *data;
    size_t size;
} Sample;

#define BYTES(text) text, sizeof(text) - 1

/* Each file of targets/ defines these two. A finding is a crash, a leak, a failed g_assert or a passed limit. */
void fuzz_seed(void); /* Calls seed_add with valid inputs. */
void fuzz_one(Sample sample);

/* Zero once the sample is used up. */
uint8_t sample_byte(Sample *self);
#define SAMPLE_PICK(self, array) (array)[sample_byte(self) % G_N_ELEMENTS(array)]
/* Shorter if the sample ends first. */
Sample sample_take(Sample *self, size_t size);
/* Up to the next `end`, which is dropped. The caller owns it. */
char *sample_text(Sample *self, char end);
/* Makes the sample the content of a file in the scratch folder, and gives its path, which is interned. */
const char *sample_save(Sample self, const char *name);

/* `head` is what the target takes before the content. */
void seed_add(const void *head, size_t head_size, const void *data, size_t size);
/* Each file that matches a glob under the repository's root. If `pattern` is not NULL, the first group of each of its
 * matches instead. Something must be found. */
void seed_from_tree(const char *head, const char *glob_text, const char *pattern);

/* A failure must say why, and a success must not. Clears `error`, and returns `succeeded`. */
static inline bool check_outcome(bool succeeded, GError **error)
{
    if (succeeded == (*error != NULL))
        g_error("%s", succeeded ? (*error)->message : "a failure has no error");
    g_clear_error(error);
    return succeeded;
}
