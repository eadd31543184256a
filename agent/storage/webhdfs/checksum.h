#pragma once
#include <glib.h>
#include <stdint.h>

/* HDFS's own checksum of a file: the MD5 of its blocks' MD5s of their chunks' CRC32Cs. */
typedef struct HdfsChecksum HdfsChecksum;

#define HDFS_CHUNK_SIZE 512

/* `block_size` is a multiple of the chunk size. */
HdfsChecksum *hdfs_checksum_new(uint64_t block_size);
void hdfs_checksum_update(HdfsChecksum *self, const void *data, size_t size);

/* Returns 32 hexadecimal digits. Call it once, last. */
char *hdfs_checksum_finish(HdfsChecksum *self);

void hdfs_checksum_free(HdfsChecksum *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HdfsChecksum, hdfs_checksum_free)
