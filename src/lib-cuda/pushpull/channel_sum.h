/* pushpull: the value or gradient of one channel at a point, by the form of stencil_sum.h that
 * tests the fewest weights. */
#ifndef FF_CUDA_PUSHPULL_CHANNEL_SUM_H
#define FF_CUDA_PUSHPULL_CHANNEL_SUM_H

#include "results.h"
#include "stencil_sum.h"

FF_DEVICE ff_sum_spec ff_sum_spec_make(ff_kernel_spec spec, ff_type type, ff_rows rows,
                                       ff_zeros in_row, ff_zeros across_rows) {
    const ff_sum_spec sum = {spec.leaf, spec.derivative, type, rows, in_row, across_rows};
    return sum;
}

FF_DEVICE bool ff_has_weight_first(ff_leaf leaf, const ff_stencil *stencil) {
    bool has_weight = true;
    FF_UNROLL
    for (int a = FF_MAX_DIM - leaf.ndim; a < FF_MAX_DIM; a++)
        has_weight &= stencil->tap[a][0].weight[0] != 0;
    return has_weight;
}

/* Orders 0 and 1 put a tap with some weight first on each axis, which then needs no test. Returns
 * false if an axis has none. */
FF_DEVICE bool ff_put_weight_first(ff_leaf leaf, ff_stencil *stencil) {
    if (ff_has_weight_first(leaf, stencil)) return true;
    if (leaf.order == 0) return false;
    FF_UNROLL
    for (int a = FF_MAX_DIM - leaf.ndim; a < FF_MAX_DIM; a++) {
        ff_tap *tap = stencil->tap[a];
        if (tap[0].weight[0] == 0) {
            stencil->corner += tap[1].offset;
            tap[0].weight[0] = tap[1].weight[0];
            tap[1].offset = 0;
            tap[1].weight[0] = 0;
        }
    }
    return ff_has_weight_first(leaf, stencil);
}

FF_DEVICE void ff_sum_few_taps(ff_kernel_spec spec, ff_type type, const char *corner,
                               ff_stencil *stencil, float *terms) {
    const ff_sum_spec sum =
        ff_sum_spec_make(spec, type, FF_ROWS_STRIDED, FF_ZEROS_LAST, FF_ZEROS_LAST);
    ff_stencil_sum(sum, corner, stencil, terms);
}

FF_DEVICE void ff_sum_linear_gradient(ff_kernel_spec spec, const ff_pushpull_job *job,
                                      const ff_sample *sample, const char *corner,
                                      ff_stencil *stencil, float *terms) {
    ff_sum_spec sum =
        ff_sum_spec_make(spec, FF_FLOAT32, FF_ROWS_STRIDED, FF_ZEROS_IGNORED, FF_ZEROS_IGNORED);
    ff_stencil_sum(sum, corner, stencil, terms);
    if (fabsf(terms[0] + terms[1] + terms[2]) < INFINITY) return;
    sum.in_row = sum.across_rows = FF_ZEROS_ANY;
    ff_stencil_sum(sum, corner, stencil, terms);
    FF_UNROLL
    for (int d = 0; d < spec.leaf.ndim; d++) /* as in ff_fix_gradient_at_knots */
        if (ff_is_to_coords(spec, job) && !(fabsf(terms[d]) < INFINITY) &&
            (sample->u[d] == 0 || sample->u[d] == 1))
            terms[d] = 0;
}

/* The two paths give the same bits. A warp takes only one. */
FF_DEVICE void ff_sum_many_taps(ff_kernel_spec spec, bool has_contiguous_rows, const char *corner,
                                ff_stencil *stencil, float *terms) {
    const bool has_zeros =
        spec.derivative || spec.leaf.bound == FF_BOUND_ANY || ff_bound_has_zeros(spec.leaf.bound);
    const ff_zeros anywhere = has_zeros ? FF_ZEROS_ANY : FF_ZEROS_LAST;
    const ff_zeros inside = spec.derivative ? FF_ZEROS_ANY : FF_ZEROS_LAST;
    if (__all_sync(__activemask(), has_contiguous_rows)) {
        ff_stencil_sum(ff_sum_spec_make(spec, FF_FLOAT32, FF_ROWS_CONTIGUOUS, inside, anywhere),
                       corner, stencil, terms);
    } else {
        ff_stencil_sum(ff_sum_spec_make(spec, FF_FLOAT32, FF_ROWS_STRIDED, anywhere, anywhere),
                       corner, stencil, terms);
    }
}

FF_DEVICE void ff_sum_channel(ff_kernel_spec spec, const ff_pushpull_job *job,
                              const ff_sample *sample, const char *corner, ff_stencil *stencil,
                              float *terms) {
    const int last = spec.leaf.ndim - 1, order = spec.leaf.order;
    if (order > 1) {
        const bool has_contiguous_rows = (ff_index)job->field.stride[last] == 1 &&
                                         sample->first[last] >= 0 &&
                                         sample->first[last] < (int)job->axis[last].size - order;
        ff_sum_many_taps(spec, has_contiguous_rows, corner, stencil, terms);
    } else if (spec.derivative) {
        if (order == 1) ff_sum_linear_gradient(spec, job, sample, corner, stencil, terms);
    } else if (spec.kind != FF_KIND_COMPACT) {
        ff_sum_few_taps(spec, FF_FLOAT32, corner, stencil, terms);
    } else {
#define FF_SUM_TYPE(unused, type) \
    if (job->field_type == (type)) ff_sum_few_taps(spec, type, corner, stencil, terms);
        FF_EACH_COMPACT(FF_SUM_TYPE, ~)
#undef FF_SUM_TYPE
    }
}

#endif
