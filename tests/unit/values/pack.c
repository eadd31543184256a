#include "formats/pack.h"

#include "tests/unit/helpers.h"

#include <criterion/criterion.h>

typedef struct {
    int number;
    char *text;
    char *no_text;
    GArray *array;
    Schema *schema;
} Sample;

static void pack_sample(Pack *pack, Sample *self)
{
    PACK(pack, self->number);
    pack_text(pack, &self->text);
    pack_text(pack, &self->no_text);
    pack_array(pack, &self->array, sizeof(int));
    pack_schema(pack, &self->schema);
}

static void sample_clear(Sample *self)
{
    g_free(self->text);
    g_clear_pointer(&self->array, g_array_unref);
    g_clear_pointer(&self->schema, schema_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

Test(pack, gives_back_what_it_took_and_notices_every_cut)
{
    g_auto(Sample) given = {-7, g_strdup("a\tb"), NULL, g_array_new(false, false, sizeof(int)), schema_new()};
    g_array_append_vals(given.array, (int[]){1, 2}, 2);
    schema_add(given.schema, "price", (Type){TYPE_DECIMAL, 9, 2}, "numeric(9,2)")->source_code = 1700;
    Pack written = pack_to_write();
    pack_sample(&written, &given);
    g_autoptr(GBytes) bytes = pack_finish(&written);

    const size_t size = g_bytes_get_size(bytes);
    for (size_t length = 0; length <= size; length++) {
        g_auto(Pack) pack = pack_to_read(g_bytes_new_from_bytes(bytes, 0, length));
        g_auto(Sample) read = {0};
        pack_sample(&pack, &read);
        cr_assert_eq(pack_check(&pack, NULL), length == size, "with %zu of %zu bytes", length, size);
        if (length < size)
            continue;
        const Field *field = read.schema->fields;
        cr_expect(read.number == -7 && !read.no_text && g_array_index(read.array, int, 1) == 2);
        cr_expect_str_eq(read.text, "a\tb");
        cr_expect_str_eq(field->source_type_name, "numeric(9,2)");
        cr_expect(field->source_code == 1700 && type_equal(field->type, given.schema->fields->type));
    }
}

Test(pack, refuses_a_list_with_a_hole)
{
    Pack written = pack_to_write();
    char *items[] = {"a", NULL, "b"};
    for (size_t i = 0, count = pack_count(&written, G_N_ELEMENTS(items)); i < count; i++)
        pack_text(&written, &items[i]);
    g_auto(Pack) pack = pack_to_read(pack_finish(&written));
    g_auto(GStrv) texts = NULL;
    pack_texts(&pack, &texts);
    g_autoptr(GError) error = NULL;
    pack_check(&pack, &error);
    expect_error(error, ERROR_FATAL, "damaged");
}
