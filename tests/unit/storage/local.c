#include "agent/storage/local/local.h"
#include "tests/unit/helpers.h"

#include <criterion/criterion.h>
#include <unistd.h>

static Storage *disk;
static char *folder;

static void enter(void)
{
    disk = local_open();
    folder = g_dir_make_tmp("storage-XXXXXX", NULL);
    cr_assert(folder && chdir(folder) == 0);
    cr_assert(storage_make_folder(disk, "a/b", DEFAULT_MODE, NULL) && storage_write_all(disk, "a/f", "0123", 4, NULL));
}

static void leave(void)
{
    cr_expect(storage_remove(disk, folder, true, NULL));
    g_free(folder);
    storage_free(disk);
}

TestSuite(local, .init = enter, .fini = leave);

Test(local, reads_ranges)
{
    static const struct {
        uint64_t offset;
        size_t length;
        const char *bytes;
    } cases[] = {{0, 4, "0123"}, {1, 2, "12"}, {3, 9, "3"}, {4, 1, ""}, {9, 1, ""}, {0, 0, ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) read = storage_read(disk, "a/f", cases[i].offset, cases[i].length, NULL);
        g_autoptr(GBytes) expected = g_bytes_new_static(cases[i].bytes, strlen(cases[i].bytes));
        cr_expect(g_bytes_equal(read, expected), "case %zu", i);
    }
    g_autoptr(GError) error = NULL;
    cr_expect_null(storage_read_all(disk, "missing", &error));
    expect_error(error, ERROR_NOT_FOUND, "cannot read 'missing'");
}

Test(local, never_overwrites)
{
    g_autoptr(GError) error = NULL;
    cr_assert(storage_write_all(disk, "g", "", 0, NULL) && storage_make_folder(disk, "c", DEFAULT_MODE, NULL));
    cr_expect_not(storage_rename(disk, "g", "a/f", &error));
    expect_error(error, ERROR_EXISTS, "cannot move 'g' to 'a/f'");
    cr_expect_not(storage_rename(disk, "c", "a/b", NULL));
    cr_expect_not(storage_write_all(disk, "a/f", "x", 1, NULL));
    g_autoptr(Entry) file = storage_status(disk, "a/f", NULL);
    cr_expect_eq(file->length, 4);
}

Test(local, does_not_follow_a_link_to_a_folder)
{
    cr_assert(storage_make_folder(disk, "c", DEFAULT_MODE, NULL) && symlink("../a", "c/link") == 0);
    g_autoptr(GPtrArray) entries = storage_list(disk, "c", NULL);
    cr_expect_not(entries_find(entries, "link")->is_folder);
    cr_expect_not(storage_remove(disk, "c", false, NULL));
    cr_expect(storage_remove(disk, "c", true, NULL) && storage_remove(disk, "c", true, NULL));
    cr_expect(g_file_test("a/f", G_FILE_TEST_EXISTS));
}
