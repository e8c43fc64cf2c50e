/* Reads and writes NIfTI images, one volume at a time.
 *
 * libnifti2 supplies only the header structs and small helpers, because its file I/O (as of 3.0.1)
 * can give wrong data with no error:
 * - nifti_image_read loads a.nii when asked for a.nii.gz if both exist, turns NaN and infinite
 *   voxels into 0, replaces invalid dim and pixdim values, and can miss a bad gzip checksum.
 * - nifti_image_write returns no status, so a full disk goes unnoticed.
 * It also loads a whole series at once. */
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

/* Fills the array's host buffer with the next voxels, with scl_slope and scl_inter applied. After
 * the last voxel, it verifies any gzip checksum. */
void reader_read(struct reader *reader, struct array *array);

/* The same for labels, into an array of integers. Fails unless every value is a whole number that
 * `written` stores exactly. */
void reader_read_ids(struct reader *reader, struct array *array, const struct voxel_type *written);

/* Reads only the grid, but still fails on a truncated or corrupt file. */
struct grid read_grid(const char *path, enum xform xform);

/* The file is complete once every voxel is written, and appears with outputs_commit(). */
struct writer {
    const struct voxel_type *type;
    struct output *voxels;
};

struct writer writer_open(const char *path, const struct header *header);
void writer_write(struct writer *writer, const struct array *array);

#endif
