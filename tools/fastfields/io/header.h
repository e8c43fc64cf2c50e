/* NIfTI-1, NIfTI-2 and Analyze headers, all held as NIfTI-2. */
#ifndef COMMAND_HEADER_H
#define COMMAND_HEADER_H

#include "extensions.h"
#include "grid.h"
#include "voxel_type.h"

struct header {
    nifti_2_header raw; /* in this machine's byte order, and with 1 in every unused dimension */
    struct grid grid;
    const struct voxel_type *type;        /* of a voxel, or of each of its components */
    const struct compound_type *compound; /* NULL for real voxels */
    int64_t volumes;                      /* the product of dimensions 4 to 7 */
    int version;                          /* 0 for Analyze */
    bool swapped;                         /* the file has the other byte order */
    bool paired;                          /* the voxels are in a separate .img file */
    struct extensions extensions;
};

/* Whether a newly opened file is NIfTI or Analyze, by its name or else by its first bytes. */
bool input_is_image(struct input *input);

/* Repairs the fields that writers leave unset, as ITK does, and fails on any other fault. A slope
 * of 0 or NaN comes back as slope 1, intercept 0. */
struct header header_read(struct input *input, enum xform xform);

/* Only for a header that was read. */
void header_free(struct header *header);

/* A header for the same content and number of volumes, on any grid and in any type; for RGB or
 * complex voxels, that is a type that their components can have. It keeps the extensions and slice
 * timing that hold on that grid, and is valid while the source is. */
struct header header_derive(const struct header *source, const struct grid *grid,
                            const struct voxel_type *type);

/* For an image of one channel, or for an ITK displacement field of 2 or 3. */
struct header header_make(const struct grid *grid, const struct voxel_type *type, int channels);

/* As NIfTI-1 whenever the dimensions fit. */
void header_write(const struct header *header, struct output *output, bool paired);

/* Gives it the label intent, unless it has one. */
void header_mark_labels(struct header *header);

bool header_has_labels(const struct header *header);
bool header_has_colours(const struct header *header);
bool header_is_scaled(const struct header *header);

/* Of a voxel: 1 unless it is RGB or complex. */
int header_components(const struct header *header);

/* In one volume, counting each component. */
int64_t header_volume_values(const struct header *header);

/* The offset at which the voxels end. */
int64_t header_data_end(const struct header *header);

#endif
