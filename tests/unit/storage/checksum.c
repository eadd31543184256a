#include "agent/storage/webhdfs/checksum.h"

#include <criterion/criterion.h>

/* The digests are Hadoop 3.4's, for files with blocks of 1 MB. */
Test(hdfs_checksum, equals_hadoops_however_the_bytes_arrive)
{
    static const struct {
        size_t size;
        const char *digest;
    } cases[] = {
        {1, "dc236201841049096ad31b6213203a90"},       {512, "e6e61fbd4c76a34aad61c16d8e9352dd"},
        {1048576, "5308c3e1a769f0720d623f114382e545"}, {1048577, "745e83782217476516c5d6f59dae93f0"},
        {2097153, "97055526166474320b19b915e045c088"}, {5242880, "febd94da6f3ce9aba82b5cb4b7279c22"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree uint8_t *bytes = g_malloc(cases[i].size);
        for (size_t at = 0; at < cases[i].size; at++)
            bytes[at] = at % 251;
        g_autoptr(HdfsChecksum) checksum = hdfs_checksum_new(1 << 20);
        for (size_t at = 0, step = 1; at < cases[i].size; at += step, step += 97)
            hdfs_checksum_update(checksum, bytes + at, MIN(step, cases[i].size - at));
        g_autofree char *digest = hdfs_checksum_finish(checksum);
        cr_expect_str_eq(digest, cases[i].digest, "%zu bytes", cases[i].size);
    }
}
