/* The waves that diagonalise a regulariser, and how a complex FFT gives the products with them.
 *
 * Wave k at voxel j is sign(j) Re(exp(i pi phase) exp(-2 pi i frequency place(j) / N)), where N is
 * ff_fft_length. Since that is real, one FFT serves two lines, as its real and imaginary parts.
 * Placing the even voxels first, and the odd ones backwards, is Makhoul's method for a DCT.
 *
 * Along its own axis, a flow's component takes the waves whose central differences are the other
 * components' waves of the same number: sines for cosines. So the cross terms couple only entries
 * with equal indices. Under dst2 that puts the fastest wave first; under dft it is `is_turned`. */
#ifndef FF_KERNELS_SPECTRAL_EIGENMODES_H
#define FF_KERNELS_SPECTRAL_EIGENMODES_H

#include "kernels/dispatch/spectral_dispatch.h"
#include "kernels/reg/stencils.h"

FF_INLINE double ff_sin_pi(double x) {
#ifdef __CUDA_ARCH__
    return sinpi(x);
#else
    return sin(M_PI * x);
#endif
}

FF_INLINE int64_t ff_fft_length(int bound, int64_t n) {
    return ff_bound_has_zeros(bound) ? 2 * n + 2 : bound == FF_BOUND_DCT1 ? 2 * n - 2 : n;
}

/* These two give -1 where there is none, and the next two are their inverses. */
FF_INLINE int64_t ff_wave_at(int bound, int64_t n, int64_t frequency) {
    if (bound == FF_BOUND_DST2) return frequency > 0 ? n - frequency : 0;
    const int64_t k = frequency - ff_bound_has_zeros(bound);
    return k < n ? k : -1;
}

FF_INLINE int64_t ff_voxel_at(int bound, int64_t n, int64_t place) {
    if (bound == FF_BOUND_DCT2 || bound == FF_BOUND_DST2)
        return 2 * place < n ? 2 * place : 2 * (n - place) - 1;
    return ff_wave_at(bound, n, place);
}

FF_INLINE int64_t ff_frequency_of(int bound, int64_t n, int64_t k) {
    return ff_bound_has_zeros(bound) ? k + 1 : ff_wave_at(bound, n, k);
}

FF_INLINE int64_t ff_place_of(int bound, int64_t n, int64_t j) {
    if (bound == FF_BOUND_DCT2 || bound == FF_BOUND_DST2) return j % 2 ? n - 1 - j / 2 : j / 2;
    return ff_frequency_of(bound, n, j);
}

FF_INLINE double ff_phase_of(const ff_transform_job *job, int64_t frequency) {
    const int64_t n = job->size;
    if (job->bound == FF_BOUND_DCT1) return 0;
    if (ff_bound_has_zeros(job->bound)) return 0.5;
    if (job->bound != FF_BOUND_DFT) return -0.5 * (double)frequency / (double)n;
    if (2 * frequency > n) return job->is_turned ? 1 : -0.5;
    return job->is_turned && frequency > 0 && 2 * frequency < n ? 0.5 : 0;
}

/* A row before or after the FFT is the sum of two complex multiples of the rows it comes from. */
typedef struct {
    int64_t from[2];
    ff_real re[2], im[2];
} ff_mix;

FF_INLINE ff_mix ff_mix_of(const ff_transform_job *job, bool is_after, int64_t row) {
    const int bound = job->bound;
    const int64_t n = job->size;
    ff_mix mix = {{0, 0}, {0, 0}, {0, 0}};
    if (is_after == job->is_transposed) {
        const int64_t j = is_after ? row : ff_voxel_at(bound, n, row);
        if (j < 0) return mix;
        mix.from[0] = mix.from[1] = is_after ? ff_place_of(bound, n, j) : j;
        mix.re[0] = bound == FF_BOUND_DST2 && j % 2 ? -1 : 1;
        return mix;
    }
    const int64_t own = is_after ? ff_frequency_of(bound, n, row) : row;
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const int64_t frequency = side == 0 || own == 0 ? own : ff_fft_length(bound, n) - own;
        const int64_t from = is_after ? frequency : ff_wave_at(bound, n, frequency);
        if (from < 0) continue;
        const double phase = ff_phase_of(job, is_after ? own : frequency);
        mix.from[side] = from;
        mix.re[side] = (ff_real)(0.5 * ff_sin_pi(0.5 + phase));
        mix.im[side] = (ff_real)((side == 0 ? 0.5 : -0.5) * ff_sin_pi(phase));
    }
    return mix;
}

/* Row i of two lines is at[i * step] and at[i * step + gap]. A gap of 0 means one line alone. */
typedef struct {
    ff_real *at;
    int64_t step, gap;
} ff_pair;

FF_INLINE ff_pair ff_pair_of_lines(const ff_transform_job *job, int64_t number) {
    const int64_t pairs = ff_ceil_div(job->count[2], 2), line = number % pairs * 2,
                  group = number / pairs;
    const ff_pair pair = {(ff_real *)job->data + group / job->count[1] * job->stride[0] +
                              group % job->count[1] * job->stride[1] + line * job->stride[2],
                          job->step, line + 1 < job->count[2] ? job->stride[2] : 0};
    return pair;
}

FF_INLINE int64_t ff_transform_pairs(const ff_transform_job *job) {
    return job->count[0] * job->count[1] * ff_ceil_div(job->count[2], 2);
}

FF_INLINE void ff_mix_pair(const ff_mix *mix, ff_pair to, int64_t row, ff_pair from) {
    ff_real re = 0, im = 0;
    FF_UNROLL
    for (int side = 0; side < 2; side++) {
        const ff_real *z = from.at + mix->from[side] * from.step, x = z[0],
                      y = from.gap ? z[from.gap] : 0;
        re += mix->re[side] * x - mix->im[side] * y;
        im += mix->re[side] * y + mix->im[side] * x;
    }
    to.at[row * to.step] = re;
    if (to.gap) to.at[row * to.step + to.gap] = im;
}

/* What the differences along one axis multiply a wave by, and 1 over its squared length. */
typedef struct {
    ff_lanes second, own_second, central, inverse_norm;
} ff_response;

FF_INLINE double ff_wave_angle(int bound, int64_t n, int64_t k) { /* over pi */
    if (bound == FF_BOUND_DFT || bound == FF_BOUND_DCT1 || ff_bound_has_zeros(bound))
        return 2 * (double)ff_frequency_of(bound, n, k) / (double)ff_fft_length(bound, n);
    return bound == FF_BOUND_DST2 && k == 0 ? 1 : (double)k / (double)n;
}

/* Into four numbers that are `pitch` apart, in the order of ff_response. */
FF_INLINE void ff_find_response(const ff_reg_axis *axis, int64_t k, ff_real *to, int64_t pitch) {
    const int64_t n = axis->size;
    if (axis->bound == FF_BOUND_DFT && 2 * k > n) k = n - k;
    const double angle = ff_wave_angle(axis->bound, n, k), half = ff_sin_pi(angle / 2);
    const double width =
        (double)(n + ff_bound_has_zeros(axis->bound) - (axis->bound == FF_BOUND_DCT1));
    to[0] = (ff_real)(4 * half * half);
    to[pitch] = axis->own_bound != axis->bound && k == 0 ? 4 : to[0];
    to[2 * pitch] = (ff_real)(angle < 1 ? ff_sin_pi(angle) : 0);
    to[3 * pitch] = (ff_real)((angle == 0 || angle == 1 ? 1 : 2) / width);
}

FF_INLINE bool ff_divide_has(const ff_divide_job *job, int c) {
    return job->reg.kind == FF_REG_FLOW ? ff_reg_has_axis(job->reg.ndim, c) : c == 2;
}

/* The channel that is number c here: a flow's are numbered by their axes. */
FF_INLINE int ff_divide_channel(const ff_divide_job *job, int c) {
    return job->reg.kind == FF_REG_FLOW && ff_divide_has(job, c) ? job->reg.axis[c].component : 0;
}

/* The block is a diagonal plus elastic * central * central', which Sherman and Morrison invert. */
FF_INLINE void ff_divide_waves(const ff_divide_job *job, const ff_reg_terms terms[3], int64_t item,
                               const ff_response r[3], ff_lanes x[3]) {
    const ff_real scale = (ff_real)job->scale[item],
                  elastic = (ff_real)(job->scale[item] * job->elastic);
    const ff_lanes inverse_norm = r[0].inverse_norm * r[1].inverse_norm * r[2].inverse_norm;
    ff_lanes lean[3], along = ff_lanes_of(0), stiffness = ff_lanes_of(1);
    FF_UNROLL
    for (int c = 0; c < 3; c++) {
        lean[c] = ff_lanes_of(0);
        if (!ff_divide_has(job, c)) continue;
        ff_lanes t[3], sum = ff_lanes_of(terms[c].absolute);
        FF_UNROLL
        for (int d = 0; d < 3; d++) t[d] = d == c ? r[d].own_second : r[d].second;
        FF_UNROLL
        for (int d = 0; d < 3; d++)
            sum += t[d] * (terms[c].first[d] + terms[c].second[d] * t[d]) +
                   terms[c].mixed[d] * t[(d + 1) % 3] * t[(d + 2) % 3];
        const ff_lanes diagonal = scale * sum +
                                  elastic * (job->is_coupled ? 0.25F * t[c] * t[c] : t[c]) +
                                  (ff_real)job->shift[item][ff_divide_channel(job, c)];
        const ff_lanes inverse = ff_lanes_if_greater(diagonal, ff_lanes_of(FF_TINY), 1 / diagonal);
        x[c] *= inverse_norm * inverse;
        lean[c] = elastic * r[c].central * inverse;
        along += r[c].central * x[c];
        stiffness += r[c].central * lean[c];
    }
    if (!job->is_coupled) return;
    along /= stiffness;
    FF_UNROLL
    for (int c = 0; c < 3; c++) x[c] -= lean[c] * along;
}

FF_INLINE void ff_divide_terms(const ff_divide_job *job, ff_reg_terms terms[3]) {
    FF_UNROLL
    for (int c = 0; c < 3; c++)
        terms[c] = ff_reg_terms_of(&job->reg, job->reg.penalties, ff_divide_channel(job, c));
}

FF_INLINE ff_response ff_response_of(const ff_reg_axis *axis, int64_t k) {
    ff_real v[4];
    ff_find_response(axis, k, v, 1);
    const ff_response r = {ff_lanes_of(v[0]), ff_lanes_of(v[1]), ff_lanes_of(v[2]),
                           ff_lanes_of(v[3])};
    return r;
}

/* Row number `row` of channel c, counting through the items. */
FF_INLINE ff_real *ff_divide_row(const ff_divide_job *job, int64_t row, int c) {
    const ff_reg_job *reg = &job->reg;
    const int64_t rows = reg->axis[0].size * reg->axis[1].size;
    return (ff_real *)reg->out.data + row / rows * reg->out.item_stride +
           ff_divide_channel(job, c) * reg->out.channel_stride + row % rows * reg->axis[2].size;
}

#ifndef FF_SIMD

/* Elements begin, begin + step, ... of one row. */
FF_INLINE void ff_divide_elements(const ff_divide_job *job, const ff_reg_terms terms[3],
                                  int64_t row, int64_t begin, int64_t step) {
    const ff_reg_axis *axis = job->reg.axis;
    const int64_t plane = row / axis[1].size;
    ff_response r[3] = {ff_response_of(&axis[0], plane % axis[0].size),
                        ff_response_of(&axis[1], row % axis[1].size)};
    ff_real *const at[3] = {ff_divide_row(job, row, 0), ff_divide_row(job, row, 1),
                            ff_divide_row(job, row, 2)};
    for (int64_t k = begin; k < axis[2].size; k += step) {
        ff_real x[3] = {at[0][k], at[1][k], at[2][k]};
        r[2] = ff_response_of(&axis[2], k);
        ff_divide_waves(job, terms, plane / axis[0].size, r, x);
        FF_UNROLL
        for (int c = 0; c < 3; c++)
            if (ff_divide_has(job, c)) at[c][k] = x[c];
    }
}

#endif

#endif
