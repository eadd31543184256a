#include "agent/storage/webhdfs/checksum.h"

#include <isa-l/crc.h>

#define MD5_SIZE 16
#define CRC_SEED UINT32_MAX
#define CRCS_HELD 1024

struct HdfsChecksum {
    uint64_t chunks_per_block;
    uint64_t chunks_in_block;
    size_t bytes_in_chunk;
    uint32_t crc;
    uint32_t crcs[CRCS_HELD]; /* Big-endian, and not yet in `block`. */
    size_t crc_count;
    GChecksum *block;
    GChecksum *file;
    size_t block_count;
};

HdfsChecksum *hdfs_checksum_new(uint64_t block_size)
{
    HdfsChecksum *self = g_new0(HdfsChecksum, 1);
    self->chunks_per_block = block_size / HDFS_CHUNK_SIZE;
    self->crc = CRC_SEED;
    self->block = g_checksum_new(G_CHECKSUM_MD5);
    self->file = g_checksum_new(G_CHECKSUM_MD5);
    return self;
}

static void digest_crcs(HdfsChecksum *self)
{
    g_checksum_update(self->block, (const guchar *)self->crcs, (gssize)(self->crc_count * sizeof *self->crcs));
    self->crc_count = 0;
}

static void end_block(HdfsChecksum *self)
{
    uint8_t digest[MD5_SIZE];
    digest_crcs(self);
    g_checksum_get_digest(self->block, digest, &(gsize){sizeof digest});
    g_checksum_reset(self->block);
    g_checksum_update(self->file, digest, sizeof digest);
    self->block_count++;
    self->chunks_in_block = 0;
}

static void end_chunk(HdfsChecksum *self)
{
    self->crcs[self->crc_count++] = GUINT32_TO_BE(~self->crc);
    self->crc = CRC_SEED;
    self->bytes_in_chunk = 0;
    if (++self->chunks_in_block == self->chunks_per_block)
        end_block(self);
    else if (self->crc_count == CRCS_HELD)
        digest_crcs(self);
}

void hdfs_checksum_update(HdfsChecksum *self, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const size_t step = MIN(size - done, HDFS_CHUNK_SIZE - self->bytes_in_chunk);
        self->crc = crc32_iscsi((unsigned char *)data + done, (int)step, self->crc);
        done += step;
        self->bytes_in_chunk += step;
        if (self->bytes_in_chunk == HDFS_CHUNK_SIZE)
            end_chunk(self);
    }
}

char *hdfs_checksum_finish(HdfsChecksum *self)
{
    if (self->bytes_in_chunk > 0)
        end_chunk(self);
    if (self->chunks_in_block > 0)
        end_block(self);

    /* Hadoop digests its whole buffer of MD5s, which starts with room for two and doubles. */
    static const uint8_t unused[MD5_SIZE];
    for (size_t count = self->block_count; count < 2 || (count & (count - 1)) != 0; count++)
        g_checksum_update(self->file, unused, sizeof unused);
    return g_strdup(g_checksum_get_string(self->file));
}

void hdfs_checksum_free(HdfsChecksum *self)
{
    g_checksum_free(self->block);
    g_checksum_free(self->file);
    g_free(self);
}
