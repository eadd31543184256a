/* libFuzzer's entry points. The program runs in a scratch folder, and seeds the folder "corpus" in it. */
#include "tests/fuzz/fuzz.h"

#include <glob.h>
#include <netdb.h>
#include <stdio.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
void __wrap_redact_add(const char *secret);

/* The real list lasts as long as the process, and would grow with every input. */
void __wrap_redact_add(G_GNUC_UNUSED const char *secret)
{
}

/* These take the C library's place, so that no input can make a target reach a host. */
int socket(G_GNUC_UNUSED int domain, G_GNUC_UNUSED int type, G_GNUC_UNUSED int protocol)
{
    g_error("a target tried to open a socket");
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *service,
                G_GNUC_UNUSED const struct addrinfo *hints, G_GNUC_UNUSED struct addrinfo **out_addresses)
{
    g_error("a target tried to look up a host");
}

/* libFuzzer does not catch the trap that GLib would raise. */
static void abort_on_warning(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                             G_GNUC_UNUSED void *data)
{
    if (!(level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING)))
        return;
    fprintf(stderr, "FINDING: %s\n", message);
    abort();
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
    g_log_set_default_handler(abort_on_warning, NULL);
    fuzz_seed();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one((Sample){(const char *)data, size});
    return 0;
}

Sample sample_take(Sample *self, size_t size)
{
    const Sample taken = {self->data, MIN(size, self->size)};
    self->data += taken.size;
    self->size -= taken.size;
    return taken;
}

uint8_t sample_byte(Sample *self)
{
    const Sample taken = sample_take(self, 1);
    return taken.size ? (uint8_t)*taken.data : 0;
}

char *sample_text(Sample *self, char end)
{
    const char *found = memchr(self->data, end, self->size);
    const Sample text = sample_take(self, found ? (size_t)(found - self->data) : self->size);
    sample_byte(self);
    return g_strndup(text.data, text.size);
}

const char *sample_save(Sample self, const char *name)
{
    /* A new file, since file systems flush one that is truncated or replaced. */
    (void)remove(name);
    g_assert(g_file_set_contents_full(name, self.data, (gssize)self.size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autofree char *path = g_canonicalize_filename(name, NULL);
    return g_intern_string(path);
}

void seed_add(const void *head, size_t head_size, const void *data, size_t size)
{
    static unsigned count;
    g_autoptr(GString) seed = g_string_append_len(g_string_new_len(head, (gssize)head_size), data, (gssize)size);
    g_autofree char *name = g_strdup_printf("corpus/seed-%u", count++);
    g_assert(g_mkdir_with_parents("corpus", 0700) == 0);
    g_assert(g_file_set_contents_full(name, seed->str, (gssize)seed->len, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static size_t seed_from_file(const char *head, const char *path, const char *pattern)
{
    g_autofree char *content = NULL;
    size_t size, count = 0;
    g_assert(g_file_get_contents(path, &content, &size, NULL));
    if (!pattern) {
        seed_add(head, strlen(head), content, size);
        return 1;
    }
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, content, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *text = g_match_info_fetch(match, 1);
        seed_add(head, strlen(head), text, strlen(text));
        count++;
    }
    return count;
}

void seed_from_tree(const char *head, const char *glob_text, const char *pattern)
{
    g_autofree char *paths = g_build_filename(SOURCE_ROOT, glob_text, NULL);
    glob_t found;
    size_t count = 0;
    g_assert(glob(paths, GLOB_BRACE, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        count += seed_from_file(head, found.gl_pathv[i], pattern);
    globfree(&found);
    g_assert(count > 0);
}
