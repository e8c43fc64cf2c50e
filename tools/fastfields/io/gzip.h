/* The gzip format (RFC 1952), by ISA-L. */
#ifndef COMMAND_GZIP_H
#define COMMAND_GZIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GZIP_HEADER_BYTES = 10, GZIP_TRAILER_BYTES = 8 };

/* Deflate cannot shrink data by more than this factor. */
enum { GZIP_BEST_RATIO = 1032 };

bool gzip_has_magic(const uint8_t *start, size_t size);

/* Decompresses a file of one or more members, and ignores whatever follows them. `start` is what
 * has been read from the descriptor already. The result is released with free(). */
struct inflater *inflater_make(int descriptor, const char *path, const uint8_t *start, size_t size);

/* Returns 0 only at the end, when every checksum is verified. Any error exits with a message. */
size_t inflater_read(struct inflater *inflater, void *data, size_t size);

/* A member is this header, any number of blocks, and the trailer. It has no name or date, so equal
 * data gives equal files. */
extern const uint8_t gzip_header[GZIP_HEADER_BYTES];

/* Compresses a block with no reference to the others, so any thread may do it. The caller frees the
 * result. */
uint8_t *gzip_deflate(uint8_t *data, size_t size, bool is_last, size_t *deflated_size);

/* Of the uncompressed data, which is added in order. It starts as zeros. */
struct gzip_checksum {
    uint32_t crc, size;
};

void gzip_checksum_add(struct gzip_checksum *checksum, const uint8_t *data, size_t size);
void gzip_trailer(uint8_t trailer[GZIP_TRAILER_BYTES], struct gzip_checksum checksum);

#endif
