/* Reads and writes NIfTI images, a part at a time.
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
    int64_t values_left;     /* counting each component of a voxel */
    struct batches *batches; /* NULL until reader_start() */
};

/* Reads only the header. */
struct reader reader_open(const char *path, enum xform xform);
void reader_close(struct reader *reader);

/* reader_open() in two steps, for a file that may not be an image, since a pipe can be opened only
 * once. The first opens the file, or the .hdr of a pair. The second takes that input over. */
struct input open_header_file(const char *path);
struct reader reader_from_input(const char *path, struct input input, enum xform xform);

/* Fails on RGB or complex voxels. `use` completes "which cannot", as in "be denoised". */
void reader_require_real(const struct reader *reader, const char *use);

/* Fails if two of the used axes, each of several voxels, have a cosine above the limit. The message
 * says what `needs` right angles, and which options of `warp` give them. */
void reader_require_right_angles(const struct reader *reader, const bool is_used[3],
                                 double max_cosine, const char *needs, const char *warp_options);

/* Fills the array's host buffer with the next voxels, with scl_slope and scl_inter applied. After
 * the last voxel, it verifies any gzip checksum. */
void reader_read(struct reader *reader, struct array *array);

/* The faster way to read a whole image, if the caller does not modify it. This returns at once, and
 * the first batch of `volumes` volumes is read in the background. So start every reader before
 * waiting for any, but after opening the outputs, whose usage errors come first.
 *
 * `id_type` is NULL unless the voxels are labels. The format's type is then an integer type, and
 * reading fails unless every value is a whole number that `id_type` stores exactly. */
void reader_start(struct reader *reader, struct format format, int64_t volumes,
                  const struct voxel_type *id_type);

/* Waits for a batch, and starts on the one after it. Its channels are the volumes, of which the
 * last batch may have fewer. It is not uploaded. It is a view, valid until the next call or
 * reader_close(). Writing to it is allowed, but slow where it is a mapping of the file. */
struct array reader_next(struct reader *reader);

/* Reads only the grid. The rest of the file is checked in the background, and the command fails
 * before any output appears if it is truncated or corrupt. */
struct grid read_grid(const char *path, enum xform xform);

/* The file is complete once every voxel is written, and appears with outputs_commit(). */
struct writer {
    const struct voxel_type *type;
    struct output *voxels;
};

/* Open every output before the work begins: two names for one file are a usage error. */
struct writer writer_open(const char *path, const struct header *header);

/* Appends the array's host buffer, which is a slab, a volume or several. The caller may reuse it at
 * once: a copy is compressed and written in the background, which may lag by some 32 MB. So slabs
 * of 4 to 16 MB overlap best with the computation. */
void writer_write(struct writer *writer, const struct array *array);

#endif
