/* Division by the eigenvalues of a regulariser, between the two transforms. */
#ifndef FF_KERNELS_SPECTRAL_DIVIDE_H
#define FF_KERNELS_SPECTRAL_DIVIDE_H

#include "kernels/reg/stencils.h"
#include "transform.h"

/* The Fourier symbols of the differences along one axis, which are the factors that they multiply
 * an eigenmode by. `own_second` is for a flow's component along that axis, and `inverse_norm` is 1
 * over the eigenmode's squared norm. */
typedef struct {
    ff_lanes second, own_second, central, inverse_norm;
} ff_symbols;

/* The number of half periods that eigenmode k has in the FFT's length. */
FF_INLINE int64_t ff_half_periods(int bound, int64_t n, int64_t k) {
    if (bound == FF_BOUND_DFT || bound == FF_BOUND_DCT1 || ff_bound_has_zeros(bound))
        return 2 * ff_frequency_of(bound, n, k);
    return bound == FF_BOUND_DST2 && k == 0 ? n : k;
}

/* Stores the symbols of eigenmode k as four numbers that are `pitch` apart, in the order of
 * ff_symbols. */
FF_INLINE void ff_store_symbols(const ff_reg_axis *axis, int64_t k, ff_real *to, int64_t pitch) {
    const int64_t n = axis->size, length = ff_fft_length(axis->bound, n);
    if (axis->bound == FF_BOUND_DFT && 2 * k > n) k = n - k;
    const int64_t halves = ff_half_periods(axis->bound, n, k);
    const ff_angle angle = (ff_angle)halves / (ff_angle)length, half = ff_sin_pi(angle / 2);
    const int64_t width = n + ff_bound_has_zeros(axis->bound) - (axis->bound == FF_BOUND_DCT1);
    to[0] = (ff_real)(4 * half * half);
    to[pitch] = axis->own_bound != axis->bound && k == 0 ? 4 : to[0];
    to[2 * pitch] = (ff_real)(halves < length ? ff_sin_pi(angle) : 0);
    to[3 * pitch] = (ff_real)((halves == 0 || halves == length ? 1.0F : 2.0F) / (ff_angle)width);
}

/* Channels have slots 0 to 2: a flow's components that of their axis, and a field's one channel 2.
 */
FF_INLINE bool ff_divide_has_channel(const ff_divide_job *job, int c) {
    return job->reg.kind == FF_REG_FLOW ? ff_reg_has_axis(job->reg.ndim, c) : c == 2;
}

/* The channel in slot c. */
FF_INLINE int ff_divide_channel(const ff_divide_job *job, int c) {
    return job->reg.kind == FF_REG_FLOW && ff_divide_has_channel(job, c)
               ? job->reg.axis[c].component
               : 0;
}

/* What differs between the items of a batch. */
typedef struct {
    ff_real scale, elastic, shift[3];
} ff_item_terms;

FF_INLINE ff_item_terms ff_item_terms_of(const ff_divide_job *job, int64_t item) {
    ff_item_terms own = {
        (ff_real)job->scale[item], (ff_real)(job->scale[item] * job->elastic), {0}};
    FF_UNROLL
    for (int c = 0; c < 3; c++) own.shift[c] = (ff_real)job->shift[item][ff_divide_channel(job, c)];
    return own;
}

/* For one eigenmode, the matrix over the components is a diagonal plus the rank-one term
 * elastic * central * central'. It is inverted by the Sherman-Morrison formula. */
FF_INLINE void ff_divide_eigenmodes(const ff_divide_job *job, const ff_reg_terms terms[3],
                                    const ff_item_terms *item, const ff_symbols r[3],
                                    ff_lanes x[3]) {
    const ff_real scale = item->scale, elastic = item->elastic;
    const ff_lanes inverse_norm = r[0].inverse_norm * r[1].inverse_norm * r[2].inverse_norm;
    ff_lanes weighted[3], projection = ff_lanes_of(0), denominator = ff_lanes_of(1);
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        weighted[c] = ff_lanes_of(0);
        if (!ff_divide_has_channel(job, c)) continue;
        ff_lanes t[3], sum = ff_lanes_of(terms[c].absolute);
        FF_UNROLL
        for (int d = 0; d < 3; d++) t[d] = d == c ? r[d].own_second : r[d].second;
        FF_UNROLL
        for (int d = 0; d < 3; d++)
            sum += t[d] * (terms[c].first[d] + terms[c].second[d] * t[d]) +
                   terms[c].mixed[d] * t[(d + 1) % 3] * t[(d + 2) % 3];
        const ff_lanes diagonal =
            scale * sum + elastic * (job->is_coupled ? 0.25F * t[c] * t[c] : t[c]) + item->shift[c];
        const ff_lanes inverse = ff_lanes_if_greater(diagonal, ff_lanes_of(FF_TINY), 1 / diagonal);
        x[c] *= inverse_norm * inverse;
        weighted[c] = elastic * r[c].central * inverse;
        projection += r[c].central * x[c];
        denominator += r[c].central * weighted[c];
    }
    if (!job->is_coupled) return;
    projection /= denominator;
    FF_UNROLL
    for (int c = 0; c < 3; c++) x[c] -= weighted[c] * projection;
}

FF_INLINE void ff_divide_terms(const ff_divide_job *job, ff_reg_terms terms[3]) {
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        terms[c] = ff_reg_terms_of(&job->reg, job->reg.penalties, ff_divide_channel(job, c));
}

FF_INLINE ff_symbols ff_symbols_of(const ff_reg_axis *axis, int64_t k) {
    ff_real v[4];
    ff_store_symbols(axis, k, v, 1);
    const ff_symbols r = {ff_lanes_of(v[0]), ff_lanes_of(v[1]), ff_lanes_of(v[2]),
                          ff_lanes_of(v[3])};
    return r;
}

/* Rows are numbered through all the items. */
FF_INLINE int64_t ff_item_of_row(const ff_divide_job *job, int64_t row) {
    return row / (job->reg.axis[0].size * job->reg.axis[1].size);
}

/* One row of the channel in slot c. */
FF_INLINE ff_real *ff_divide_row(const ff_divide_job *job, int64_t row, int c) {
    const ff_reg_job *reg = &job->reg;
    const int64_t rows = reg->axis[0].size * reg->axis[1].size;
    return (ff_real *)reg->out.data + row / rows * reg->out.item_stride +
           ff_divide_channel(job, c) * reg->out.channel_stride + row % rows * reg->axis[2].size;
}

#ifndef FF_SIMD

/* Elements begin, begin + step, ... of one row. */
FF_INLINE void ff_divide_elements(const ff_divide_job *job, const ff_reg_terms terms[3],
                                  ff_item_terms item, int64_t row, int64_t begin, int64_t step) {
    const ff_reg_axis *axis = job->reg.axis;
    const int64_t plane = row / axis[1].size;
    ff_symbols r[3] = {ff_symbols_of(&axis[0], plane % axis[0].size),
                       ff_symbols_of(&axis[1], row % axis[1].size)};
    ff_real *const at[3] = {ff_divide_row(job, row, 0), ff_divide_row(job, row, 1),
                            ff_divide_row(job, row, 2)};
    for (int64_t k = begin; k < axis[2].size; k += step) {
        ff_real x[3] = {at[0][k], at[1][k], at[2][k]};
        r[2] = ff_symbols_of(&axis[2], k);
        ff_divide_eigenmodes(job, terms, &item, r, x);
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            if (ff_divide_has_channel(job, c)) at[c][k] = x[c];
    }
}

#endif

#endif
