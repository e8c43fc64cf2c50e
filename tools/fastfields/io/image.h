/* NIfTI files, streamed a volume at a time. */
#ifndef COMMAND_IMAGE_H
#define COMMAND_IMAGE_H

#include "array.h"
#include "header.h"

#define SCOPED_READER SCOPED(reader_close)

struct reader {
    const char *path;
    struct header header;
    struct input voxels;
    int64_t voxels_left;
};

struct reader reader_open(const char *path, enum xform xform);
void reader_close(struct reader *reader);

/* Fills the host side of the array with the next voxels, scaled. Reading the last one checks the
 * rest of the file. */
void reader_read(struct reader *reader, struct array *array);

/* The same for labels, into an array of integers. Fails unless every value is a whole number that
 * `written` stores exactly. */
void reader_read_ids(struct reader *reader, struct array *array, const struct voxel_type *written);

/* The grid of an image whose voxels are not wanted. A damaged file still fails. */
struct grid read_grid(const char *path, enum xform xform);

/* The file is complete once every voxel is written, and appears with outputs_commit(). */
struct writer {
    const struct voxel_type *type;
    struct output *voxels;
};

struct writer writer_open(const char *path, const struct header *header);
void writer_write(struct writer *writer, const struct array *array);

#endif
