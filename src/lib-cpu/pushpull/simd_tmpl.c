/* pushpull's SIMD leaves. A leaf runs one block of points, with a point in each lane, as a pipeline
 * of short loops. These stages pass their results in SoA buffers (soa.h), held in a tile (tile.h).
 *
 *   locate.h             finds each point's first tap and fraction
 *   window.h             finds its window: a box of voxels, with the boundary in the weights
 *   chunk.h              loads and stores `values`, a few channels at a time
 *   read.h, gradient.h   gather from the windows, whose layout is in rows.h
 *   write.h              scatters to them; hit_counts.h guards the accuracy of float32 sums
 *   vote.h               gathers labels
 *   backward.h           takes the gradient at the points to d_coords and d_affine
 *
 * linear*.h is a fast path for orders 0 and 1. compact_*.h handles 8-bit and 16-bit types, and
 * masked.h data that are not finite. extent.h tells scatter.c where a block writes. Points with no
 * contiguous window fall back to the scalar functions of point.h.
 *
 * Each stage is specialised only for the choices that it depends on. A leaf names one of each. */
#include "backward.h"
#include "chunk.h"
#include "extent.h"
#include "gradient.h"
#include "hit_counts.h"
#include "linear_read.h"
#include "linear_write.h"
#include "read.h"
#include "vote.h"
#include "window.h"
#include "write.h"

typedef struct {
    void (*find_windows)(ff_tile *tile);
    void (*read_windows)(const ff_tile *tile, const ff_term *term);
    void (*write_windows)(const ff_tile *tile, const ff_term *term, ff_slab slab);
    /* NULL unless the order is static, and above 0. */
    void (*read_gradient)(const ff_tile *tile, const ff_real *field, ff_soa *const *gradient);
    /* The fast path of orders 0 and 1, which returns false if it does not apply; else NULL. */
    bool (*linear_path)(ff_tile *tile, ff_soa *dx, ff_slab slab);
} leaf_stages;

static void read_chunk(const ff_tile *tile, const leaf_stages *stages, ff_chunk *c) {
    const ff_pushpull_job *job = tile->job;
    const bool fused = c->derivative == 1 && stages->read_gradient && ff_can_fuse_gradient(job);
    for (int channel = 0; fused && channel < c->channels.count; channel++) {
        ff_soa *gradient[FF_MAX_DIM] = {0};
        for (int d = 0; d < job->ndim; d++) gradient[d] = ff_chunk_buffer(c, job, channel, d);
        stages->read_gradient(
            tile, ff_field_channel(job, (ff_index)tile->block->batch, c->channels.first + channel),
            gradient);
    }
    for (int t = 0; !fused && t < c->terms; t++) {
        ff_term term;
        ff_find_term(&term, tile, c, t);
        if (job->field_type == FF_REAL) stages->read_windows(tile, &term);
        if (job->field_type != FF_REAL) ff_read_compact_windows(tile, &term);
    }
}

static void gather_chunk(const ff_tile *tile, const leaf_stages *stages, ff_chunk *c) {
    if (!ff_try_copy_chunk(tile, c)) {
        read_chunk(tile, stages, c);
        if (!ff_is_integer(tile->job->field_type)) ff_reread_masked_chunk(tile, c);
    }
    if (tile->fallback) ff_gather_fallback_points(tile, c);
}

static void find_windows(const leaf_stages *stages, ff_tile *tile) {
    ff_locate_block(tile, tile->job->ndim);
    if (tile->job->op == FF_OP_LABELS) ff_round_halves_up(tile);
    stages->find_windows(tile);
}

static void gather_windows(const leaf_stages *stages, ff_tile *tile, ff_soa *dx) {
    const ff_pushpull_job *job = tile->job;
    find_windows(stages, tile);
    if (job->op == FF_OP_LABELS) {
        ff_pull_tile_labels(tile);
        return;
    }
    for (int64_t first = 0; first < job->field.channels; first += FF_CHUNK_CHANNELS) {
        ff_chunk c;
        ff_start_chunk(&c, job, first, ff_op_derivative(job->op));
        gather_chunk(tile, stages, &c);
        if (ff_op_is_to_coords(job->op)) {
            ff_backward_chunk(tile, &c, dx);
        } else {
            ff_write_chunk(tile, &c);
        }
    }
}

FF_INLINE bool linear_path(int ndim, int order, ff_tile *tile, ff_soa *dx, ff_slab slab) {
    const ff_pushpull_job *job = tile->job;
    const bool pulls = job->op == FF_OP_PULL && !job->adds,
               is_backward = job->op == FF_OP_PULL_TO_COORDS;
    if (is_backward && order == 0) return ff_nearest_backward(tile, dx);
    ff_linear_taps taps[FF_BLOCK_VECTORS];
    if (!(pulls || is_backward || job->op == FF_OP_PUSH) || !ff_linear_applies(job, ndim, order) ||
        !ff_find_linear_taps((ff_linear_spec){ndim, order, is_backward}, tile, taps))
        return false;
    if (pulls) {
        ff_linear_pull(ndim, order, tile, taps);
    } else if (is_backward) {
        ff_linear_backward(ndim, tile, taps, dx);
    } else {
        ff_linear_push(ndim, order, tile, taps, slab);
    }
    return true;
}

static void gather(const leaf_stages *stages, const ff_pushpull_job *job, const ff_block *block,
                   ff_matrix *d_affine) {
    ff_tile tile;
    ff_soa dx[FF_MAX_DIM];
    ff_start_tile(&tile, job, block);
    if (!stages->linear_path || !stages->linear_path(&tile, dx, (ff_slab){0}))
        gather_windows(stages, &tile, dx);
    if (!ff_op_is_to_coords(job->op)) return;
    ff_fill_dropped(&tile, dx, job->ndim, 0);
    if (tile.padding) ff_fill_slots(dx, job->ndim, tile.padding, 0);
    if (job->d_affine.data) ff_sum_d_affine(&tile, dx, d_affine);
    if (job->d_coords.data) ff_write_d_coords(&tile, dx);
}

/* Moves the windows of these slots outside every slab, so that nothing is written for them. */
static void exclude_slots(ff_tile *tile, ff_slots slots) {
    while (slots) tile->start[0][ff_take_slot(&slots)] = -FF_MAX_TAPS;
}

static void write_masked(const ff_tile *tile, const ff_term *term, ff_slab slab) {
    for (int c = 0; c < term->channels; c++) {
        ff_vec *values = term->values[c * term->pitch].vec;
        ff_real *field = (ff_real *)term->field + c * tile->job->field.channel_stride;
        if (ff_all_finite(values, tile->vectors)) continue;
        const ff_windows windows = ff_windows_of_term(tile, term);
        ff_write_masked(&windows, field, tile->start[0], values, slab);
    }
}

static void scatter(const leaf_stages *stages, const ff_pushpull_job *job, const ff_block *block,
                    ff_slab slab) {
    ff_tile tile;
    ff_start_tile(&tile, job, block);
    if (stages->linear_path && stages->linear_path(&tile, NULL, slab)) return;
    find_windows(stages, &tile);
    exclude_slots(&tile, tile.padding | tile.dropped | tile.fallback);
    ff_count_hits_in_slab(&tile, slab);
    for (int64_t first = 0; first < job->field.channels; first += FF_CHUNK_CHANNELS) {
        ff_chunk c;
        ff_start_chunk(&c, job, first, ff_op_derivative(job->op));
        ff_load_chunk(&tile, &c);
        for (int t = 0; t < c.terms; t++) {
            ff_term term;
            ff_find_term(&term, &tile, &c, t);
            write_masked(&tile, &term, slab);
            stages->write_windows(&tile, &term, slab);
        }
        const ff_point_leaf *leaf = tile.fallback ? ff_point_leaf_of(job) : NULL;
        for (ff_slots fallback = tile.fallback; fallback;)
            leaf->scatter(job, &tile.affine, ff_slot_point(&tile, ff_take_slot(&fallback)),
                          c.channels, slab, block->accumulators);
    }
}

#define FIND_STAGE(unused, order, bound)                 \
    static void find_##order##_##bound(ff_tile *tile) {  \
        ff_find_windows(FF_LEAF(0, order, bound), tile); \
    }
#define ROW_STAGES(ndim, order)                                                                   \
    static void read_##ndim##d_##order(const ff_tile *tile, const ff_term *term) {                \
        ff_read_windows(FF_LEAF(ndim, order, ANY), tile, term);                                   \
    }                                                                                             \
    static void write_##ndim##d_##order(const ff_tile *tile, const ff_term *term, ff_slab slab) { \
        ff_write_windows(FF_LEAF(ndim, order, ANY), tile, term, slab);                            \
    }                                                                                             \
    static void gradient_##ndim##d_##order(const ff_tile *tile, const ff_real *field,             \
                                           ff_soa *const *gradient) {                             \
        if (FF_ORDER_##order >= 0)                                                                \
            ff_read_gradient(FF_LEAF(ndim, order, ANY), tile, field, gradient);                   \
    }                                                                                             \
    static bool linear_##ndim##d_##order(ff_tile *tile, ff_soa *dx, ff_slab slab) {               \
        return HAS_LINEAR_PATH(order) && linear_path(ndim, FF_ORDER_##order, tile, dx, slab);     \
    }
/* Stages that no leaf refers to are not compiled. Those that gain least from a static order use the
 * run-time version. */
#define HAS_LINEAR_PATH(order) (FF_IS_TUNED && (FF_ORDER_##order == 0 || FF_ORDER_##order == 1))
#if defined(__x86_64__) && FF_VECTOR_BYTES == 16 && !FF_IS_TUNED
#define IS_STATIC(order) false
#else
#define IS_STATIC(order) (FF_ORDER_##order > 0)
#endif
#define ROWS(ndim, order)                                                                \
    IS_STATIC(order) ? read_##ndim##d_##order : read_##ndim##d_ANY,                      \
        IS_STATIC(order) && FF_IS_TUNED ? write_##ndim##d_##order : write_##ndim##d_ANY, \
        IS_STATIC(order) ? gradient_##ndim##d_##order : NULL,                            \
        HAS_LINEAR_PATH(order) ? linear_##ndim##d_##order : NULL
#define ROWS_1D ROWS_2D
#define ROWS_2D(order) ROWS(2, order)
#define ROWS_3D(order) ROWS(3, order)
#define LEAF(ndim, order, bound)                                                                 \
    static const leaf_stages stages_##ndim##d_##order##_##bound = {                              \
        IS_STATIC(order) || FF_IS_TUNED ? find_##order##_##bound : find_ANY_ANY,                 \
        ROWS_##ndim##D(order)};                                                                  \
    static void gather_##ndim##d_##order##_##bound(const ff_pushpull_job *job,                   \
                                                   const ff_block *block, ff_matrix *d_affine) { \
        gather(&stages_##ndim##d_##order##_##bound, job, block, d_affine);                       \
    }                                                                                            \
    static void scatter_##ndim##d_##order##_##bound(const ff_pushpull_job *job,                  \
                                                    const ff_block *block, ff_slab slab) {       \
        scatter(&stages_##ndim##d_##order##_##bound, job, block, slab);                          \
    }
#define SLOT(ndim, order, bound) \
    {gather_##ndim##d_##order##_##bound, scatter_##ndim##d_##order##_##bound},

FF_EACH_ORDER(FF_EACH_BOUND, FIND_STAGE, ~)
FF_EACH_ORDER(ROW_STAGES, 2)
FF_EACH_ORDER(ROW_STAGES, 3)
FF_PUSHPULL_LEAVES(LEAF) /* NOLINT(bugprone-branch-clone) */
static const ff_pushpull_leaf leaves[] = {FF_PUSHPULL_LEAVES(SLOT)};
const ff_pushpull_table FF_VARIANT(ff_pushpull, FF_TARGET) = {FF_LANES, ff_extent_of_block, leaves};
