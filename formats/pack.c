#include "formats/pack.h"

Pack pack_to_write(void)
{
    return (Pack){.written = g_string_new(NULL)};
}

Pack pack_to_read(GBytes *bytes)
{
    return (Pack){.read = bytes};
}

GBytes *pack_finish(Pack *written)
{
    return g_string_free_to_bytes(g_steal_pointer(&written->written));
}

void pack_clear(Pack *self)
{
    if (self->written)
        g_string_free(self->written, true);
    g_bytes_unref(self->read);
    *self = (Pack){0};
}

bool pack_check(const Pack *self, GError **error)
{
    return !self->is_cut || fail(error, ERROR_FATAL, "a task's order or result is cut short or damaged");
}

static bool has_left(Pack *self, size_t size)
{
    self->is_cut |= size > g_bytes_get_size(self->read) - self->position;
    return !self->is_cut;
}

void pack_plain(Pack *self, void *value, size_t size)
{
    if (size == 0)
        return;
    if (!pack_is_read(self)) {
        g_string_append_len(self->written, value, (gssize)size);
    } else if (has_left(self, size)) {
        memcpy(value, (const char *)g_bytes_get_data(self->read, NULL) + self->position, size);
        self->position += size;
    } else {
        memset(value, 0, size);
    }
}

/* Whatever is counted takes at least a byte. */
size_t pack_count(Pack *self, size_t count)
{
    PACK(self, count);
    return !pack_is_read(self) || has_left(self, count) ? count : 0;
}

static bool pack_presence(Pack *self, const void *pointer)
{
    uint8_t is_present = !pack_is_read(self) && pointer;
    PACK(self, is_present);
    return is_present;
}

void pack_text(Pack *self, char **text)
{
    if (!pack_presence(self, *text))
        return;
    const size_t length = pack_count(self, pack_is_read(self) || !*text ? 0 : strlen(*text));
    if (pack_is_read(self))
        *text = g_malloc0(length + 1);
    pack_plain(self, *text, length);
}

void pack_texts(Pack *self, GStrv *texts)
{
    const size_t count = pack_count(self, pack_is_read(self) ? 0 : g_strv_length(*texts));
    if (pack_is_read(self))
        *texts = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        pack_text(self, &(*texts)[i]);
        self->is_cut |= !(*texts)[i]; /* It would end the list early. */
    }
}

/* A copy, since what it holds may need to be aligned. */
void pack_bytes(Pack *self, GBytes **bytes)
{
    const size_t size = pack_count(self, pack_is_read(self) ? 0 : g_bytes_get_size(*bytes));
    if (pack_is_read(self))
        *bytes = g_bytes_new_take(g_malloc(size), size);
    pack_plain(self, (void *)g_bytes_get_data(*bytes, NULL), size);
}

void pack_array(Pack *self, GArray **array, unsigned element_size)
{
    if (!pack_presence(self, *array))
        return;
    const size_t count = pack_count(self, pack_is_read(self) ? 0 : (*array)->len);
    if (pack_is_read(self))
        *array = g_array_set_size(g_array_new(false, false, element_size), (unsigned)count);
    pack_plain(self, (*array)->data, count * element_size);
}

static void write_pair(void *key, void *value, void *pack)
{
    pack_text(pack, (char **)&key);
    pack_text(pack, (char **)&value);
}

void pack_table(Pack *self, GHashTable **texts_by_text)
{
    if (!pack_presence(self, *texts_by_text))
        return;
    const size_t count = pack_count(self, pack_is_read(self) ? 0 : g_hash_table_size(*texts_by_text));
    if (!pack_is_read(self)) {
        g_hash_table_foreach(*texts_by_text, write_pair, self);
        return;
    }
    *texts_by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < count; i++) {
        char *key = NULL, *value = NULL;
        pack_text(self, &key);
        pack_text(self, &value);
        self->is_cut |= !key;
        g_hash_table_insert(*texts_by_text, key ? key : g_strdup(""), value);
    }
}

void pack_schema(Pack *self, Schema **schema)
{
    if (!pack_presence(self, *schema))
        return;
    const size_t count = pack_count(self, pack_is_read(self) ? 0 : (*schema)->count);
    if (pack_is_read(self))
        *schema = schema_new();
    for (size_t i = 0; i < count; i++) {
        Field field = pack_is_read(self) ? (Field){0} : (*schema)->fields[i];
        char **const texts[] = {&field.name, &field.source_name, &field.source_type_name};
        PACK(self, field);
        for (size_t j = 0; j < G_N_ELEMENTS(texts); j++) {
            *texts[j] = pack_is_read(self) ? NULL : *texts[j];
            pack_text(self, texts[j]);
        }
        if (!pack_is_read(self))
            continue;
        self->is_cut |= !field.name;
        schema_add_copy(*schema, &field);
        for (size_t j = 0; j < G_N_ELEMENTS(texts); j++)
            g_free(*texts[j]);
    }
}
