/* pushpull in vectors. A block of points goes through stages, each a short loop over columns:
 *
 *   locate -> find windows -> read them -> store values, or chain to the coordinates
 *   locate -> find windows -> load values -> write them
 *
 * Each stage is built only for the choices that it depends on, and a leaf names one of each. */
#include "backward.h"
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
    /* The short cut of orders 0 and 1, which says whether it has done the work; else NULL. */
    bool (*linear_path)(ff_tile *tile, ff_soa *dx, ff_slab slab);
} stages;

/* The terms of one derivative for a chunk of channels, in the caller's order. */
typedef struct {
    ff_channels channels;
    int derivative, terms;
    ff_soa buffer[FF_CHUNK_CHANNELS * FF_MAX_TERMS];
} chunk;

static void start_chunk(chunk *c, const ff_pushpull_job *job, int64_t first, int derivative) {
    c->channels = ff_channels_from(job, first);
    c->derivative = derivative;
    c->terms = ff_term_count(job->ndim, derivative);
}

static ff_soa *buffer_of(chunk *c, const ff_pushpull_job *job, int channel, int term) {
    return &c->buffer[channel * c->terms + ff_caller_term(job, job->ndim, c->derivative, term)];
}

static void find_term(ff_term *term, const ff_tile *tile, chunk *c, int t) {
    const ff_pushpull_job *job = tile->job;
    term->field = ff_voxels(job, job->field_type, (ff_index)tile->block->batch, c->channels.first);
    term->channels = c->channels.count;
    term->values = buffer_of(c, job, 0, t);
    term->pitch = c->terms;
    for (int d = 0; d < job->ndim || d < 2; d++)
        term->weight[d] = tile->weight[ff_term_derivative(job->ndim, c->derivative, t, d)][d];
}

/* The columns from `first` on that are evenly spaced in `values`: all, or those of one channel. */
static ff_selection select_values(const ff_pushpull_job *job, const chunk *c, int first) {
    const ff_operand *operand = &job->values;
    const ff_index offset = c->channels.first * (ff_index)operand->channel_stride;
    if (c->terms == 1)
        return (ff_selection){operand, offset, (ff_index)operand->channel_stride,
                              c->channels.count};
    if (operand->channel_stride == c->terms * operand->term_stride)
        return (ff_selection){operand, offset, (ff_index)operand->term_stride,
                              c->channels.count * c->terms};
    return (ff_selection){operand, offset + first / c->terms * (ff_index)operand->channel_stride,
                          (ff_index)operand->term_stride, c->terms};
}

static void load_values(const ff_tile *tile, chunk *c) {
    const ff_pushpull_job *job = tile->job;
    const int count = c->channels.count * c->terms;
    for (int first = 0; job->values.data && first < count;) {
        const ff_selection selection = select_values(job, c, first);
        ff_load_soa(tile->block, selection, &c->buffer[first]);
        first += selection.count;
    }
    ff_finish_values(tile, c->buffer, count);
}

static void write_values(const ff_tile *tile, chunk *c) {
    const int count = c->channels.count * c->terms;
    ff_fill_dropped(tile, c->buffer, count, (ff_real)tile->job->fill);
    if (tile->job->values_type != FF_REAL) {
        ff_write_compact(tile, c->channels, c->buffer);
        return;
    }
    for (int first = 0; first < count;) {
        const ff_selection selection = select_values(tile->job, c, first);
        ff_write_soa(tile->block, selection, &c->buffer[first], tile->job->adds);
        first += selection.count;
    }
}

static void gather_fallback_points(const ff_tile *tile, chunk *c) {
    const ff_pushpull_job *job = tile->job;
    const ff_point_leaf *leaf = ff_point_leaf_of(job);
    for (ff_slots slots = tile->fallback; slots;) {
        const int slot = ff_take_slot(&slots);
        ff_real terms[FF_CHUNK_CHANNELS][FF_MAX_TERMS];
        ff_position pos;
        leaf->gather(job, &tile->affine, ff_slot_point(tile, slot), c->channels, &pos, terms);
        for (int channel = 0; channel < c->channels.count; channel++)
            for (int t = 0; t < c->terms; t++)
                buffer_of(c, job, channel, t)->at[slot] = terms[channel][t];
    }
}

static void read_chunk(const ff_tile *tile, const stages *leaf, chunk *c) {
    const ff_pushpull_job *job = tile->job;
    const bool fused = c->derivative == 1 && leaf->read_gradient && ff_can_fuse_gradient(job);
    for (int channel = 0; fused && channel < c->channels.count; channel++) {
        ff_soa *gradient[FF_MAX_DIM] = {0};
        for (int d = 0; d < job->ndim; d++) gradient[d] = buffer_of(c, job, channel, d);
        leaf->read_gradient(
            tile, ff_field_channel(job, (ff_index)tile->block->batch, c->channels.first + channel),
            gradient);
    }
    for (int t = 0; !fused && t < c->terms; t++) {
        ff_term term;
        find_term(&term, tile, c, t);
        if (job->field_type == FF_REAL) leaf->read_windows(tile, &term);
        if (job->field_type != FF_REAL) ff_read_compact_windows(tile, &term);
    }
}

static void reread_masked_chunk(const ff_tile *tile, chunk *c) {
    for (int channel = 0; channel < c->channels.count; channel++) {
        for (int t = 0; t < c->terms; t++) {
            ff_soa *read = buffer_of(c, tile->job, channel, t);
            if (ff_all_finite(read->vec, tile->vectors)) continue;
            ff_term term;
            find_term(&term, tile, c, t);
            const ff_windows windows = ff_windows_of_term(tile, &term);
            const ptrdiff_t bytes =
                tile->job->field.channel_stride * ff_type_bytes(tile->job->field_type);
            ff_reread_masked(&windows, (const char *)term.field + channel * bytes, read->at);
            if (tile->job->op != FF_OP_PULL_TO_COORDS || tile->job->axis[t].order != 1) continue;
            const ff_soa *weight = tile->weight[0][t];
            for (ptrdiff_t v = 0; v < tile->vectors; v++)
                read->vec[v] =
                    ff_fix_derivative_at_knots(weight[0].vec[v], weight[1].vec[v], read->vec[v]);
        }
    }
}

/* Does the work of the two above, and says so, for a linear pull of floats that only copies. */
static bool copy_chunk(const ff_tile *tile, chunk *c) {
    const ff_pushpull_job *job = tile->job;
    int orders = 0;
    for (int d = 0; d < job->ndim; d++) orders |= job->axis[d].order;
    if (orders != 1 || job->op != FF_OP_PULL) return false;
    ff_term term;
    find_term(&term, tile, c, 0);
    const ff_windows windows = ff_windows_of_term(tile, &term);
    if (!ff_are_on_voxels(&windows)) return false;
    ff_read_on_voxels(tile, &term);
    return true;
}

static void gather_chunk(const ff_tile *tile, const stages *leaf, chunk *c) {
    if (!copy_chunk(tile, c)) {
        read_chunk(tile, leaf, c);
        if (!ff_is_integer(tile->job->field_type)) reread_masked_chunk(tile, c);
    }
    if (tile->fallback) gather_fallback_points(tile, c);
}

/* The vector form of ff_backward_to_point. */
static void backward_chunk(const ff_tile *tile, chunk *gradient, ff_soa *dx) {
    const ff_pushpull_job *job = tile->job;
    const ptrdiff_t vectors = tile->vectors;
    chunk values;
    start_chunk(&values, job, gradient->channels.first, gradient->derivative - 1);
    load_values(tile, &values);
    for (int c = 0; c < values.channels.count; c++) {
        for (int d = 0; d < values.terms; d++) {
            const ff_soa *value = buffer_of(&values, job, c, d);
            const bool is_first = values.channels.first + c + d == 0;
            for (int e = 0; e < job->ndim; e++) {
                const int t = gradient->derivative == 1 ? e : ff_hessian_term(job->ndim, d, e);
                const ff_soa *derivative = buffer_of(gradient, job, c, t);
                ff_soa *sum = &dx[e];
                for (ptrdiff_t v = 0; is_first && v < vectors; v++)
                    sum->vec[v] = value->vec[v] * ff_where(value->vec[v] != 0, derivative->vec[v]);
                for (ptrdiff_t v = 0; !is_first && v < vectors; v++)
                    sum->vec[v] =
                        ff_madd(value->vec[v], ff_where(value->vec[v] != 0, derivative->vec[v]),
                                sum->vec[v]);
            }
        }
    }
}

static void find_windows(const stages *leaf, ff_tile *tile) {
    ff_locate_block(tile, tile->job->ndim);
    if (tile->job->op == FF_OP_LABELS) ff_round_halves_up(tile);
    leaf->find_windows(tile);
}

static void gather_windows(const stages *leaf, ff_tile *tile, ff_soa *dx) {
    const ff_pushpull_job *job = tile->job;
    find_windows(leaf, tile);
    if (job->op == FF_OP_LABELS) {
        ff_pull_tile_labels(tile);
        return;
    }
    for (int64_t first = 0; first < job->field.channels; first += FF_CHUNK_CHANNELS) {
        chunk c;
        start_chunk(&c, job, first, ff_op_derivative(job->op));
        gather_chunk(tile, leaf, &c);
        if (ff_op_is_to_coords(job->op)) {
            backward_chunk(tile, &c, dx);
        } else {
            write_values(tile, &c);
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

static void gather(const stages *leaf, const ff_pushpull_job *job, const ff_block *block,
                   ff_matrix *d_affine) {
    ff_tile tile;
    ff_soa dx[FF_MAX_DIM];
    ff_start_tile(&tile, job, block);
    if (!leaf->linear_path || !leaf->linear_path(&tile, dx, (ff_slab){0}))
        gather_windows(leaf, &tile, dx);
    if (!ff_op_is_to_coords(job->op)) return;
    ff_fill_dropped(&tile, dx, job->ndim, 0);
    if (tile.padding) ff_fill_slots(dx, job->ndim, tile.padding, 0);
    if (job->d_affine.data) ff_sum_d_affine(&tile, dx, d_affine);
    if (job->d_coords.data) ff_write_d_coords(&tile, dx);
}

/* Puts the windows of these slots outside every slab. */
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

static void scatter(const stages *leaf, const ff_pushpull_job *job, const ff_block *block,
                    ff_slab slab) {
    ff_tile tile;
    ff_start_tile(&tile, job, block);
    if (leaf->linear_path && leaf->linear_path(&tile, NULL, slab)) return;
    find_windows(leaf, &tile);
    exclude_slots(&tile, tile.padding | tile.dropped | tile.fallback);
    ff_count_hits_in_slab(&tile, slab);
    for (int64_t first = 0; first < job->field.channels; first += FF_CHUNK_CHANNELS) {
        chunk c;
        start_chunk(&c, job, first, ff_op_derivative(job->op));
        load_values(&tile, &c);
        for (int t = 0; t < c.terms; t++) {
            ff_term term;
            find_term(&term, &tile, &c, t);
            write_masked(&tile, &term, slab);
            leaf->write_windows(&tile, &term, slab);
        }
        const ff_point_leaf *point_leaf = tile.fallback ? ff_point_leaf_of(job) : NULL;
        for (ff_slots fallback = tile.fallback; fallback;)
            point_leaf->scatter(job, &tile.affine, ff_slot_point(&tile, ff_take_slot(&fallback)),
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
/* Stages that no leaf names are not compiled. Those that a static order would gain least from are
 * left to the run-time one. */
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
    static const stages stages_##ndim##d_##order##_##bound = {                                   \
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
