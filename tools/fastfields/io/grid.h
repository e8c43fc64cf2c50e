/* An image's voxel-to-world geometry, and the NIfTI sform and qform that store it. */
#ifndef COMMAND_GRID_H
#define COMMAND_GRID_H

#include "matrix.h"

/* Which of a header's two matrices to use when it has both. The default is the sform, with a
 * warning if the qform disagrees. */
enum xform { XFORM_DEFAULT, XFORM_SFORM, XFORM_QFORM };

struct grid {
    int64_t shape[3];
    matrix to_world;    /* from voxel indices to RAS millimetres */
    int space;          /* a NIFTI_XFORM_ code */
    const char *source; /* the part of the header that gave to_world */
    double pixdim[3];   /* the header's voxel size, in its own unit, for FSL's coordinates */
    bool has_qform;     /* whether that header had one */
};

struct grid grid_from_header(const nifti_2_header *raw, enum xform xform, const char *path);

/* Sets the first three dimensions, the voxel size and its unit, the sform and the qform. */
void grid_to_header(const struct grid *grid, nifti_2_header *raw);

/* The cosine between two voxel axes. */
double grid_cosine(const struct grid *grid, int a, int b);

/* Whether the voxels coincide, within the rounding of a header. */
bool grids_match(const struct grid *a, const struct grid *b);

/* Whether the slices across an axis coincide, and the other two axes keep their directions. */
bool grids_share_slices(const struct grid *a, const struct grid *b, int axis);

int64_t grid_voxels(const struct grid *grid);

/* The world position of the voxel that a file stores at this index. */
void grid_position(const struct grid *grid, int64_t index, double position[3]);

/* A single slice as ITK's 2-D transforms take it: placed in the plane z = 0. */
struct grid grid_flatten(const struct grid *grid, const char *path);

static inline struct grid grid_for_ndim(const struct grid *grid, int ndim, const char *path) {
    return ndim == 2 ? grid_flatten(grid, path) : *grid;
}

/* From voxels of `from` to voxels of `to`, through a world-to-world map. */
matrix grid_map(const struct grid *from, matrix world_map, const struct grid *to);

#endif
