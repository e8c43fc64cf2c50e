/* pushpull: from the gradient at a block's points to d_coords and d_affine. This is the SIMD form
 * of ff_backward_to_coords. */
#ifndef FF_CPU_PUSHPULL_BACKWARD_H
#define FF_CPU_PUSHPULL_BACKWARD_H

#include "locate.h"

static void ff_sum_d_affine(const ff_tile *tile, const ff_soa *dx, ff_matrix *sum) {
    const int ndim = tile->job->ndim, count = ff_wide_count(tile);
    for (int d = 0; d < ndim; d++) {
        for (int e = 0; e <= ndim; e++) {
            ff_wide lanes = {0};
            for (int w = 0; w < count; w++)
                lanes += e < ndim ? ff_widen(&dx[d], w) * tile->affine_input[e].vec[w]
                                  : ff_widen(&dx[d], w);
            for (int lane = 0; lane < FF_WIDE_LANES; lane++) sum->at[d][e] += lanes[lane];
        }
    }
}

/* The gradient with respect to component e of the grid or the displacement. */
static void ff_gradient_before_affine(const ff_tile *tile, const ff_soa *dx, int e,
                                      ff_wide_soa *gradient) {
    const ff_pushpull_job *job = tile->job;
    for (int w = 0; w < ff_wide_count(tile); w++) {
        ff_wide sum = job->affine.data ? (ff_wide){0} : ff_widen(&dx[e], w);
        for (int d = 0; job->affine.data && d < job->ndim; d++)
            sum += tile->affine.at[d][e] * ff_widen(&dx[d], w);
        gradient->vec[w] = sum;
    }
}

/* It may overwrite dx. */
static void ff_write_d_coords(const ff_tile *tile, ff_soa *dx) {
    const ff_pushpull_job *job = tile->job;
    const ff_operand *operand = &job->d_coords;
    bool is_identity = !job->affine.data && job->coords_bits == FF_REAL_BITS;
    for (int e = 0; e < job->ndim; e++) is_identity &= ff_component_buffer(job, operand, e) == e;
    for (int e = 0; job->normalised && e < job->ndim; e++)
        for (int v = 0; v < tile->vectors; v++) dx[e].vec[v] *= (ff_real)job->axis[e].scale;
    ff_soa buffers[FF_MAX_DIM];
    for (int e = 0; !is_identity && e < job->ndim; e++) {
        ff_soa *buffer = &buffers[ff_component_buffer(job, operand, e)];
        if (!job->affine.data && job->coords_bits == FF_REAL_BITS) {
            for (int v = 0; v < tile->vectors; v++) buffer->vec[v] = dx[e].vec[v];
            continue;
        }
        ff_wide_soa gradient = {0};
        ff_gradient_before_affine(tile, dx, e, &gradient);
        if (job->coords_bits != FF_REAL_BITS) {
            ff_write_other_real(tile->block, operand,
                                job->axis[e].component * (ff_index)operand->channel_stride,
                                &gradient, job->adds);
            continue;
        }
        for (int w = 0; w < ff_wide_count(tile); w++)
            buffer->narrowed[w] = __builtin_convertvector(gradient.vec[w], ff_narrowed);
    }
    if (job->coords_bits == FF_REAL_BITS)
        ff_write_soa(tile->block, ff_components(operand, job->ndim), is_identity ? dx : buffers,
                     job->adds);
}

#endif
