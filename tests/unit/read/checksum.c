#include "agent/run/read/checksum.h"

#include "tests/unit/helpers.h"

#include <criterion/criterion.h>
#include <xxhash.h>

#define FILE_SIZE 50000

Test(checksum, is_the_files_whatever_the_reader_asks_for)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint8_t *file = g_malloc(FILE_SIZE);
    for (size_t i = 0; i < FILE_SIZE; i++)
        file[i] = (uint8_t)g_rand_int(random);
    for (int reads = 0; reads < 60; reads++) {
        g_autoptr(Checksum) checksum = checksum_new(memory_source_new(file, FILE_SIZE));
        for (int i = 0; i < reads; i++) {
            const int offset = g_rand_int_range(random, 0, FILE_SIZE);
            const size_t size = (size_t)g_rand_int_range(random, 1, MIN(FILE_SIZE - offset, 9000) + 1);
            g_autoptr(GBytes) bytes = source_read(checksum_source(checksum), (uint64_t)offset, size, NULL);
            cr_assert_eq(g_bytes_get_size(bytes), size);
            cr_assert_eq(memcmp(g_bytes_get_data(bytes, NULL), file + offset, size), 0);
        }
        uint64_t value = 0;
        cr_assert(checksum_finish(checksum, &value, NULL));
        cr_expect_eq(value, XXH3_64bits(file, FILE_SIZE), "after %d reads", reads);
    }
}
