/* Turns the voxels that a file stores into those of an array: byte order, scaling and type. */
#ifndef COMMAND_DECODER_H
#define COMMAND_DECODER_H

#include "header.h"

struct decoder {
    const char *path;
    const struct voxel_type *stored, *type;
    const struct voxel_type *id_type; /* as in reader_start() */
    bool swapped, is_scaled;
    struct scaling scaling;
};

struct decoder decoder_make(const struct header *header, const char *path,
                            const struct voxel_type *type, const struct voxel_type *id_type);

/* Whether the stored bytes are the array's already. */
bool decoder_is_identity(const struct decoder *decoder);

/* It may overwrite `stored`. */
void decoder_run(const struct decoder *decoder, void *voxels, void *stored, int64_t count);

#endif
