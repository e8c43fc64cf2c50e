/* LNCC on the CPU. Scans take an image in *chunks* of runs along axis 2. Its boxes are computed in
 * *tiles*, and their totals are kept for each *cell*. A tile is one cell wide along axis 2, and a
 * whole number of them along the others.
 *
 * Chunks and cells depend only on the shape, and their partial results are combined in order. Tiles
 * depend on the threads too, but no sum depends on them (see windows.h), and so no bit does. */
#ifndef FF_CPU_LNCC_PLAN_H
#define FF_CPU_LNCC_PLAN_H

#include "kernels/lncc/statistics.h"

enum { FF_LNCC_RUN = 512, FF_LNCC_CELL_ROWS = 8 };

typedef struct {
    ff_lncc_job job;
    int64_t runs_per_row, runs, runs_per_chunk, chunks;
    int64_t extent[3], tiles[3];
    int64_t cell_extent[3], cells[3];
} ff_lncc_plan;

typedef struct {
    int64_t item, channel;
    ff_lncc_statistics statistics;
    ff_lncc_partial *partials; /* for each chunk, or each cell in C order */
} ff_lncc_image;

/* Works on chunk or tile `part`. Only tiles use the scratch. */
typedef void ff_lncc_stage(const ff_lncc_plan *plan, const ff_lncc_image *image, int64_t part,
                           void *scratch);

typedef struct {
    bool is_tiled; /* if not, an image is one tile and one cell */
    int64_t (*scratch_bytes)(const ff_lncc_plan *plan);
    ff_lncc_statistics (*normalisation)(const ff_lncc_job *job, const double range[FF_RANGE_SIZE]);
    ff_lncc_stage *find_range, *find_spread, *compute_tile, *add_floor_gradients;
} ff_lncc_table;

FF_INLINE ff_real *ff_lncc_voxel(const ff_operand *operand, const ff_lncc_image *image,
                                 const int64_t at[3]) {
    return ff_operand_at(operand, image->item, at) + image->channel * operand->channel_stride;
}

#endif
