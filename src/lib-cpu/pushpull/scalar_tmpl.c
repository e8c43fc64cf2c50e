/* pushpull one point at a time: the scalar reference for simd_tmpl.c, and the code that runs its
 * fallback points. */
#include "accumulators.h"
#include "kernels/pushpull/labels.h"
#include "point.h"

void FF_LOCATE_POINT(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point,
                     ff_position *pos) {
    ff_locate(FF_LEAF(job->ndim, ANY, ANY), job, affine, point, pos);
}

FF_INLINE void gather_point(ff_leaf leaf, int derivative, ff_type type, const ff_pushpull_job *job,
                            const ff_matrix *affine, ff_point point, ff_channels channels,
                            ff_position *pos, ff_real terms[][FF_MAX_TERMS]) {
    FF_LOCATE_POINT(job, affine, point, pos);
    if (pos->status != FF_POINT_KEPT) {
        for (int c = 0; c < channels.count; c++)
            for (int t = 0; t < FF_MAX_TERMS; t++) terms[c][t] = ff_fill_value(job, pos->status);
        return;
    }
    ff_taps taps;
    ff_find_taps(leaf, job, derivative, pos, &taps);
    for (int c = 0; c < channels.count; c++)
        ff_gather(leaf, job, derivative, &taps, type,
                  ff_voxels(job, type, point.batch, channels.first + c), terms[c]);
}

/* A point whose taps fold onto one voxel adds many terms to it, and is always counted. */
FF_INLINE bool is_counted(ff_leaf leaf, const ff_pushpull_job *job, ff_point point,
                          const ff_taps *taps) {
    for (int d = 0; d < leaf.ndim; d++) {
        const int order = ff_leaf_order(leaf, job->axis[d].order);
        if (order > 0 && (job->axis[d].size <= order || taps->index[d][0] == taps->index[d][order]))
            return true;
    }
    const int64_t group[] = {point.at[0], point.at[1], point.at[2] / FF_COUNTER_POINTS};
    return ff_pick_counted_points(job, point.batch, group) % FF_COUNTER_POINTS ==
           (ff_unsigned)point.at[2] % FF_COUNTER_POINTS;
}

/* The point's window starts at its lowest tap, or with dft at its first. */
static void count_point_hits(const ff_accumulators *accumulators, ff_index item,
                             const ff_taps *taps, ff_slab slab) {
    const ff_pushpull_job *job = accumulators->job;
    int64_t first[3] = {0};
    for (int d = 0; d < job->ndim; d++) {
        ff_unsigned lowest = taps->index[d][0];
        for (int k = 1; job->axis[d].bound != FF_BOUND_DFT && k <= job->axis[d].order; k++)
            if ((ff_unsigned)taps->index[d][k] < lowest) lowest = taps->index[d][k];
        if ((ff_index)lowest < 0) return;
        const int64_t last = job->axis[d].size - ff_window_taps(&job->axis[d]);
        first[ff_accumulator_axis(job->ndim, d)] =
            job->axis[d].bound == FF_BOUND_DFT ? (int64_t)lowest : ff_min((int64_t)lowest, last);
    }
    for (int64_t i = first[0]; i < first[0] + accumulators->taps[0]; i++) {
        const int64_t plane = i < accumulators->size[0] ? i : i - accumulators->size[0];
        const ff_window_start at = {item, plane, first[1], first[2]};
        if (plane >= slab.begin && plane < slab.end &&
            ff_count_hit(ff_counter_of(accumulators, at), accumulators->threshold))
            ff_flush_voxels(accumulators, item, plane, first[1], first[2]);
    }
}

FF_INLINE void scatter_point(ff_leaf leaf, int derivative, const ff_pushpull_job *job,
                             const ff_matrix *affine, ff_point point, ff_channels channels,
                             ff_slab slab, const ff_accumulators *accumulators) {
    ff_position pos = {0};
    FF_LOCATE_POINT(job, affine, point, &pos);
    if (pos.status != FF_POINT_KEPT) return;
    ff_taps taps;
    ff_find_taps(leaf, job, derivative, &pos, &taps);
    if (FF_REAL_BITS == 32 && accumulators && channels.first == 0 &&
        is_counted(leaf, job, point, &taps))
        count_point_hits(accumulators, point.batch, &taps, slab);
    for (int i = 0; i < ff_tap_count(leaf, job, 0); i++) {
        if (taps.index[0][i] < slab.begin || taps.index[0][i] >= slab.end) continue;
        for (ff_index c = channels.first; c < channels.first + channels.count; c++) {
            ff_real terms[FF_MAX_DIM] = {0};
            ff_load_values(job, leaf.ndim, derivative, point, c, terms);
            ff_real *field = ff_field_channel(job, point.batch, c);
            for (int j = 0; j < ff_tap_count(leaf, job, 1); j++)
                for (int k = 0; taps.index[1][j] >= 0 && k < ff_tap_count(leaf, job, 2); k++)
                    if (taps.index[2][k] >= 0)
                        field[ff_tap_offset(job, &taps, i, j, k)] +=
                            ff_tap_contribution(leaf.ndim, derivative, &taps, terms, i, j, k);
        }
    }
}

/* Only pull and push of ff_real have a leaf for each order; the rest share these two. */
static void gather_any(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point,
                       ff_channels channels, ff_position *pos, ff_real terms[][FF_MAX_TERMS]) {
    const int derivative = ff_op_derivative(job->op);
    if (job->ndim == 3 && derivative == 1) {
        gather_point(FF_LEAF(3, ANY, ANY), 1, FF_REAL, job, affine, point, channels, pos, terms);
    } else {
        gather_point(FF_LEAF(job->ndim, ANY, ANY), derivative, job->field_type, job, affine, point,
                     channels, pos, terms);
    }
}

static void scatter_derivative(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point,
                               ff_channels channels, ff_slab slab,
                               const ff_accumulators *accumulators) {
    scatter_point(FF_LEAF(job->ndim, ANY, ANY), 1, job, affine, point, channels, slab,
                  accumulators);
}

#define POINT_LEAF(ndim, order, bound)                                                             \
    static void gather_point_##ndim##d_##order##_##bound(                                          \
        const ff_pushpull_job *job, const ff_matrix *affine, ff_point point, ff_channels channels, \
        ff_position *pos, ff_real terms[][FF_MAX_TERMS]) {                                         \
        job->op == FF_OP_PULL && job->field_type == FF_REAL                                        \
            ? gather_point(FF_LEAF(ndim, order, bound), 0, FF_REAL, job, affine, point, channels,  \
                           pos, terms)                                                             \
            : gather_any(job, affine, point, channels, pos, terms);                                \
    }                                                                                              \
    static void scatter_point_##ndim##d_##order##_##bound(                                         \
        const ff_pushpull_job *job, const ff_matrix *affine, ff_point point, ff_channels channels, \
        ff_slab slab, const ff_accumulators *accumulators) {                                       \
        job->op == FF_OP_PUSH                                                                      \
            ? scatter_point(FF_LEAF(ndim, order, bound), 0, job, affine, point, channels, slab,    \
                            accumulators)                                                          \
            : scatter_derivative(job, affine, point, channels, slab, accumulators);                \
    }
#define POINT_SLOT(ndim, order, bound) \
    {gather_point_##ndim##d_##order##_ANY, scatter_point_##ndim##d_##order##_ANY},
#define ANY_BOUND(unused, ndim, order) POINT_LEAF(ndim, order, ANY)

FF_EACH_NDIM(FF_EACH_ORDER, ANY_BOUND, ~)
const ff_point_leaf FF_VARIANT(ff_point_leaves, scalar)[] = {FF_PUSHPULL_LEAVES(POINT_SLOT)};

void FF_LABEL_POINT(const ff_pushpull_job *job, const ff_matrix *affine, ff_point point) {
    const ff_leaf leaf = FF_LEAF(job->ndim, ANY, ANY);
    ff_position pos = {0};
    ff_taps taps;
    FF_LOCATE_POINT(job, affine, point, &pos);
    if (pos.status == FF_POINT_KEPT) ff_find_taps(leaf, job, 0, &pos, &taps);
    for (ff_index c = 0; c < job->field.channels; c++)
        ff_store_label(
            job, point, c,
            pos.status == FF_POINT_KEPT
                ? ff_vote(leaf, job, &taps, ff_voxels(job, job->field_type, point.batch, c))
                : ff_fill_label(job, pos.status));
}

static void gather_and_store_point(const ff_pushpull_job *job, const ff_point_leaf *leaf,
                                   const ff_matrix *affine, ff_point point, ff_matrix *d_affine) {
    const int derivative = ff_op_derivative(job->op);
    ff_position pos = {0};
    ff_real dx[FF_MAX_DIM] = {0};
    for (int64_t first = 0; first < job->field.channels; first += FF_CHUNK_CHANNELS) {
        const ff_channels channels = ff_channels_from(job, first);
        ff_real terms[FF_CHUNK_CHANNELS][FF_MAX_TERMS], values[FF_MAX_TERMS] = {0};
        leaf->gather(job, affine, point, channels, &pos, terms);
        for (int c = 0; c < channels.count; c++) {
            if (job->op == FF_OP_PULL) {
                ff_store_pulled(job, point, channels.first + c, terms[c][0]);
            } else if (!ff_op_is_to_coords(job->op)) {
                ff_store_values(job, job->ndim, derivative, point, channels.first + c, terms[c]);
            } else if (pos.status == FF_POINT_KEPT) {
                ff_load_values(job, job->ndim, derivative - 1, point, channels.first + c, values);
                ff_backward_to_point(job->ndim, derivative, terms[c], values, dx);
            }
        }
    }
    for (int d = 0; pos.status == FF_POINT_NOT_FINITE && d < job->ndim; d++) dx[d] = NAN;
    if (ff_op_is_to_coords(job->op))
        ff_backward_to_coords(job->ndim, job, affine, point, pos.affine_input, dx, d_affine);
}

static void gather_block(const ff_pushpull_job *job, const ff_block *block, ff_matrix *d_affine) {
    const ff_point_leaf *leaf = ff_point_leaf_of(job);
    ff_matrix affine = {0};
    ff_load_affine(job, job->ndim, (ff_index)block->batch, &affine);
    for (int row = 0; row < block->rows; row++) {
        for (int column = 0; column < block->length; column++) {
            const ff_point point = ff_block_point(block, row, column);
            if (job->op == FF_OP_LABELS) {
                FF_LABEL_POINT(job, &affine, point);
            } else {
                gather_and_store_point(job, leaf, &affine, point, d_affine);
            }
        }
    }
}

static void scatter_block(const ff_pushpull_job *job, const ff_block *block, ff_slab slab) {
    const ff_point_leaf *leaf = ff_point_leaf_of(job);
    ff_matrix affine = {0};
    ff_load_affine(job, job->ndim, (ff_index)block->batch, &affine);
    for (int row = 0; row < block->rows; row++)
        for (int column = 0; column < block->length; column++)
            for (int64_t first = 0; first < job->field.channels; first += FF_CHUNK_CHANNELS)
                leaf->scatter(job, &affine, ff_block_point(block, row, column),
                              ff_channels_from(job, first), slab, block->accumulators);
}

static ff_extent extent_of_block(const ff_pushpull_job *job, const ff_block *block) {
    ff_extent extent = {INFINITY, -INFINITY};
    ff_matrix affine = {0};
    ff_load_affine(job, job->ndim, (ff_index)block->batch, &affine);
    for (int i = 0; i < block->rows * block->length; i++) {
        ff_position pos = {0};
        FF_LOCATE_POINT(job, &affine, ff_block_point(block, i / block->length, i % block->length),
                        &pos);
        if (pos.status != FF_POINT_KEPT) continue;
        extent.low = fmin(extent.low, (double)pos.first[0]);
        extent.high = fmax(extent.high, (double)pos.first[0]);
    }
    return extent;
}

#define SLOT(ndim, order, bound) {gather_block, scatter_block},
static const ff_pushpull_leaf leaves[] = {FF_PUSHPULL_LEAVES(SLOT)};
const ff_pushpull_table FF_VARIANT(ff_pushpull, scalar) = {1, extent_of_block, leaves};
