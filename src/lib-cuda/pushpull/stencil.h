/* pushpull: the taps of one point in registers, for a constant order. Axes before the field's first
 * have one tap, so a stencil always has planes, rows and columns. */
#ifndef FF_CUDA_PUSHPULL_STENCIL_H
#define FF_CUDA_PUSHPULL_STENCIL_H

#include "kernels/common/spline.h"
#include "locate.h"

typedef struct {
    ff_index offset; /* from the first tap of its axis */
    float weight[2]; /* by derivative, with the boundary's sign */
} ff_tap;

typedef struct {
    ff_index corner; /* the offset of the first tap */
    ff_tap tap[FF_MAX_DIM][FF_MAX_TAPS];
} ff_stencil;

FF_DEVICE int ff_stencil_taps(ff_leaf leaf, int a) {
    return a < FF_MAX_DIM - leaf.ndim ? 1 : leaf.order + 1;
}

/* Sets the weights, for these fractions along the field's axes. */
FF_DEVICE void ff_stencil_weigh(ff_leaf leaf, int derivative, const float *u, ff_stencil *stencil) {
    FF_UNROLL
    for (int a = 0; a < FF_MAX_DIM; a++) {
        const int d = a - (FF_MAX_DIM - leaf.ndim), count = ff_stencil_taps(leaf, a);
        FF_UNROLL
        for (int r = 0; r <= derivative; r++) {
            ff_real weight[FF_MAX_TAPS];
            ff_spline_weights(count - 1, r, d < 0 ? 0 : u[d], weight);
            FF_UNROLL
            for (int k = 0; k < count; k++) stencil->tap[a][k].weight[r] = (float)weight[k];
        }
    }
}

/* The taps of a sample with no boundary, in an array with these strides. The sums are unsigned,
 * since the sample may be far outside. */
FF_DEVICE void ff_stencil_make(ff_leaf leaf, int derivative, const ff_sample *sample,
                               const ff_index *strides, ff_stencil *stencil) {
    ff_stencil_weigh(leaf, derivative, sample->u, stencil);
    ff_unsigned corner = 0;
    FF_UNROLL
    for (int a = 0; a < FF_MAX_DIM; a++) {
        const int d = a - (FF_MAX_DIM - leaf.ndim);
        const ff_unsigned stride = d < 0 ? 0 : (ff_unsigned)strides[d];
        FF_UNROLL
        for (int k = 0; k < ff_stencil_taps(leaf, a); k++)
            stencil->tap[a][k].offset = (ff_index)(k * stride);
        if (d >= 0) corner += (ff_unsigned)sample->first[d] * stride;
    }
    stencil->corner = (ff_index)corner;
}

/* Applies the boundary of axis d. Taps that have no voxel get a weight of 0, and some voxel's
 * offset. */
FF_DEVICE void ff_stencil_fold_axis(ff_leaf leaf, int derivative, const ff_field_axis *axis,
                                    ff_index stride, int first, ff_tap *tap, ff_index *corner) {
    const int bound = ff_leaf_bound(leaf, axis->bound);
    const ff_index n = (ff_index)axis->size;
    ff_index phase = ff_bound_phase(bound, first, n);
    const ff_index start = ff_fold_phase(bound, phase, n).index;
    *corner = (ff_index)((ff_unsigned)*corner + (ff_unsigned)(start - first) * (ff_unsigned)stride);
    FF_UNROLL
    for (int k = 0; k <= leaf.order; k++) {
        const ff_folded folded = ff_fold_phase(bound, phase, n);
        phase = ff_bound_next_phase(bound, phase, n);
        if (k > 0) tap[k].offset = (folded.index - start) * stride;
        FF_UNROLL
        for (int r = 0; r <= derivative; r++) tap[k].weight[r] *= (float)folded.sign;
    }
}

FF_DEVICE void ff_stencil_fold(ff_leaf leaf, int derivative, const ff_pushpull_job *job,
                               const ff_index *strides, const ff_sample *sample,
                               ff_stencil *stencil) {
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        if (sample->first[d] < 0 || sample->first[d] >= (int)job->axis[d].size - leaf.order)
            ff_stencil_fold_axis(leaf, derivative, &job->axis[d], strides[d], sample->first[d],
                                 stencil->tap[FF_MAX_DIM - leaf.ndim + d], &stencil->corner);
}

#endif
