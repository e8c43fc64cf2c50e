/* pushpull: the results or input values of a block, for a chunk of up to FF_CHUNK_CHANNELS
 * channels. These stages move them between `values` and SoA buffers, and handle the special cases
 * of a gather. */
#ifndef FF_CPU_PUSHPULL_CHUNK_H
#define FF_CPU_PUSHPULL_CHUNK_H

#include "compact_write.h"
#include "masked.h"

/* The terms of one derivative for a chunk of channels, in the caller's order. */
typedef struct {
    ff_channels channels;
    int derivative, terms;
    ff_soa buffer[FF_CHUNK_CHANNELS * FF_MAX_TERMS];
} ff_chunk;

static void ff_start_chunk(ff_chunk *c, const ff_pushpull_job *job, int64_t first, int derivative) {
    c->channels = ff_channels_from(job, first);
    c->derivative = derivative;
    c->terms = ff_term_count(job->ndim, derivative);
}

static ff_soa *ff_chunk_buffer(ff_chunk *c, const ff_pushpull_job *job, int channel, int term) {
    return &c->buffer[channel * c->terms + ff_caller_term(job, job->ndim, c->derivative, term)];
}

static void ff_find_term(ff_term *term, const ff_tile *tile, ff_chunk *c, int t) {
    const ff_pushpull_job *job = tile->job;
    term->field = ff_voxels(job, job->field_type, (ff_index)tile->block->batch, c->channels.first);
    term->channels = c->channels.count;
    term->values = ff_chunk_buffer(c, job, 0, t);
    term->pitch = c->terms;
    for (int d = 0; d < job->ndim || d < 2; d++)
        term->weight[d] = tile->weight[ff_term_derivative(job->ndim, c->derivative, t, d)][d];
}

/* The buffers from `first` on that are evenly spaced in `values`: all, or those of one channel. */
static ff_selection ff_select_values(const ff_pushpull_job *job, const ff_chunk *c, int first) {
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

static void ff_load_chunk(const ff_tile *tile, ff_chunk *c) {
    const ff_pushpull_job *job = tile->job;
    const int count = c->channels.count * c->terms;
    for (int first = 0; job->values.data && first < count;) {
        const ff_selection selection = ff_select_values(job, c, first);
        ff_load_soa(tile->block, selection, &c->buffer[first]);
        first += selection.count;
    }
    ff_finish_values(tile, c->buffer, count);
}

FF_INLINE void ff_write_chunk(const ff_tile *tile, ff_chunk *c) {
    const int count = c->channels.count * c->terms;
    ff_fill_dropped(tile, c->buffer, count, (ff_real)tile->job->fill);
    if (tile->job->values_type != FF_REAL) {
        ff_write_compact(tile, c->channels, c->buffer);
        return;
    }
    for (int first = 0; first < count;) {
        const ff_selection selection = ff_select_values(tile->job, c, first);
        ff_write_soa(tile->block, selection, &c->buffer[first], tile->job->adds);
        first += selection.count;
    }
}

static void ff_gather_fallback_points(const ff_tile *tile, ff_chunk *c) {
    const ff_pushpull_job *job = tile->job;
    const ff_point_leaf *leaf = ff_point_leaf_of(job);
    for (ff_slots slots = tile->fallback; slots;) {
        const int slot = ff_take_slot(&slots);
        ff_real terms[FF_CHUNK_CHANNELS][FF_MAX_TERMS];
        ff_position pos;
        leaf->gather(job, &tile->affine, ff_slot_point(tile, slot), c->channels, &pos, terms);
        for (int channel = 0; channel < c->channels.count; channel++)
            for (int t = 0; t < c->terms; t++)
                ff_chunk_buffer(c, job, channel, t)->at[slot] = terms[channel][t];
    }
}

/* Corrects the results in which a weight of 0 met a voxel that is not finite. */
FF_INLINE void ff_reread_masked_chunk(const ff_tile *tile, ff_chunk *c) {
    for (int channel = 0; channel < c->channels.count; channel++) {
        for (int t = 0; t < c->terms; t++) {
            ff_soa *read = ff_chunk_buffer(c, tile->job, channel, t);
            if (ff_all_finite(read->vec, tile->vectors)) continue;
            ff_term term;
            ff_find_term(&term, tile, c, t);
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

/* If this is a linear pull of floats with every point on a voxel, copies those voxels and returns
 * true. */
static bool ff_try_copy_chunk(const ff_tile *tile, ff_chunk *c) {
    const ff_pushpull_job *job = tile->job;
    int orders = 0;
    for (int d = 0; d < job->ndim; d++) orders |= job->axis[d].order;
    if (orders != 1 || job->op != FF_OP_PULL) return false;
    ff_term term;
    ff_find_term(&term, tile, c, 0);
    const ff_windows windows = ff_windows_of_term(tile, &term);
    if (!ff_are_on_voxels(&windows)) return false;
    ff_read_on_voxels(tile, &term);
    return true;
}

/* The SIMD form of ff_backward_to_point. */
FF_INLINE void ff_backward_chunk(const ff_tile *tile, ff_chunk *gradient, ff_soa *dx) {
    const ff_pushpull_job *job = tile->job;
    const ptrdiff_t vectors = tile->vectors;
    ff_chunk values;
    ff_start_chunk(&values, job, gradient->channels.first, gradient->derivative - 1);
    ff_load_chunk(tile, &values);
    for (int c = 0; c < values.channels.count; c++) {
        for (int d = 0; d < values.terms; d++) {
            const ff_soa *value = ff_chunk_buffer(&values, job, c, d);
            const bool is_first = values.channels.first + c + d == 0;
            for (int e = 0; e < job->ndim; e++) {
                const int t = gradient->derivative == 1 ? e : ff_hessian_term(job->ndim, d, e);
                const ff_soa *derivative = ff_chunk_buffer(gradient, job, c, t);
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

#endif
