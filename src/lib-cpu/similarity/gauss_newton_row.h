/* ff_gauss_newton_voxel for a run of voxels along axis 2, in SIMD. */
#ifndef FF_CPU_SIMILARITY_GAUSS_NEWTON_ROW_H
#define FF_CPU_SIMILARITY_GAUSS_NEWTON_ROW_H

#include "kernels/similarity/gauss_newton.h"
#include "lib-cpu/simd/planar.h"

enum { FF_GAUSS_NEWTON_RUN = 256, FF_GAUSS_NEWTON_VECTORS = FF_GAUSS_NEWTON_RUN / FF_LANES };

typedef ff_vec ff_gauss_newton_buffer[FF_GAUSS_NEWTON_VECTORS];

/* Whether each row follows the last, a step on, and a plane's voxels can be counted in ff_real. */
FF_INLINE bool ff_rows_adjoin(const ff_image_pair *pair, const ff_operand *operand) {
    const int64_t *size = pair->size, *stride = operand->stride;
    return (size[1] == 1 || stride[1] == stride[2] * size[2]) &&
           (size[0] == 1 || stride[0] == stride[2] * size[2] * size[1]) &&
           size[1] * size[2] < 1 << 23;
}

/* Whether a run may go on into the next rows. */
FF_INLINE bool ff_gauss_newton_joins_rows(const ff_image_pair *pair) {
    return ff_rows_adjoin(pair, &pair->b) && ff_rows_adjoin(pair, &pair->gradient) &&
           ff_rows_adjoin(pair, &pair->hessian);
}

/* A run's place among the voxels of some of the last axes, in C order. */
typedef struct {
    ptrdiff_t first, count;
} ff_run_place;

/* The run, moved by `voxels` within its place and by `elements` in memory. What leaves is NaN. */
FF_INLINE const ff_real *ff_moved_run(ff_run run, ff_run_place place, bool has_no_gaps,
                                      ptrdiff_t voxels, ptrdiff_t elements,
                                      ff_gauss_newton_buffer *buffer) {
    const ptrdiff_t first = place.first + voxels, padded = ff_vectors_in(run.length) * FF_LANES;
    if (run.step == 1 && first >= 0 && first + padded <= place.count &&
        (has_no_gaps || padded == run.length))
        return run.first + elements;
    for (ptrdiff_t v = 0; v < padded / FF_LANES; v++) (*buffer)[v] = ff_splat(NAN);
    const ptrdiff_t skipped = ff_max(-first, 0);
    run.length = ff_min(run.length, place.count - first) - skipped;
    if (run.length <= 0) return (ff_real *)buffer;
    run.first += elements + skipped * run.step;
    ff_copy_run(false, run, (ff_planar){(ff_real *)buffer + skipped, 0});
    return (ff_real *)buffer;
}

/* Each lane's number, from `first`, modulo the period. */
FF_INLINE ff_vec ff_lane_phases(ptrdiff_t first, ptrdiff_t period) {
    const ff_vec numbers = (ff_real)first + ff_iota();
    return numbers - (ff_real)period * ff_floor(numbers / (ff_real)period);
}

/* b's slope along each axis. If its rows adjoin, its neighbours are read across the faces, and then
 * masked. */
static void ff_run_slopes(const ff_image_pair *pair, ff_run b, const ff_index at[3], ff_real scale,
                          ff_gauss_newton_buffer slopes[3]) {
    const bool adjoin = ff_rows_adjoin(pair, &pair->b);
    const ptrdiff_t vectors = ff_vectors_in(b.length);
    ff_run_place within[4] = {[3] = {0, 1}};
    for (int d = 2; d >= 0; d--)
        within[d] = (ff_run_place){at[d] * within[d + 1].count + within[d + 1].first,
                                   pair->size[d] * within[d + 1].count};
    ff_gauss_newton_buffer buffers[3];
    const ff_real *centre = ff_moved_run(b, within[0], adjoin, 0, 0, &buffers[2]);
    for (int d = 3 - pair->ndim; d < 3; d++) {
        const ptrdiff_t inner = within[d + 1].count, period = within[d].count;
        const ff_real *sides[2];
        for (int side = 0; side < 2; side++)
            sides[side] =
                ff_moved_run(b, within[adjoin ? 0 : d], adjoin, side ? inner : -inner,
                             side ? pair->b.stride[d] : -pair->b.stride[d], &buffers[side]);
        ff_vec *slope = slopes[pair->spatial[d]];
        const bool is_masked = adjoin && d > 0;
        const ff_real low = is_masked ? (ff_real)inner : 0,
                      high = is_masked ? (ff_real)(period - inner) : INFINITY;
        const ff_real step = (ff_real)(period > FF_LANES ? FF_LANES : FF_LANES % period);
        ff_vec phase = is_masked ? ff_lane_phases(within[d].first, period) : ff_splat(0);
        for (ptrdiff_t v = 0, i = 0; v < vectors; v++, i += FF_LANES) {
            const ff_vec before = (ff_vec)((ff_mask)ff_load(sides[0] + i) | (phase < low));
            const ff_vec after = (ff_vec)((ff_mask)ff_load(sides[1] + i) | (phase >= high));
            slope[v] = scale * ff_finite_slope(before, ff_load(centre + i), after);
            phase += step;
            phase -= ff_where(phase >= (ff_real)period, ff_splat((ff_real)period));
        }
    }
}

static void ff_store_terms(const ff_operand *out, ff_index item, const ff_index at[3],
                           ptrdiff_t length, int mode, ff_gauss_newton_buffer *rows) {
    enum { PREFETCH_BYTES = 2048 };
    ff_gauss_newton_buffer spare[6];
    const ff_run run = {ff_operand_at(out, item, at), length,        out->stride[2], out->channels,
                        out->channel_stride,          PREFETCH_BYTES};
    ff_store_run(&run, (ff_planar){(ff_real *)rows, FF_GAUSS_NEWTON_RUN}, mode,
                 (ff_planar){(ff_real *)spare, FF_GAUSS_NEWTON_RUN});
}

/* At most FF_GAUSS_NEWTON_RUN voxels. They are in one row, unless ff_gauss_newton_joins_rows. */
static void ff_gauss_newton_run(const ff_image_pair *pair, ff_index item, ff_index channel,
                                const ff_index at[3], ptrdiff_t length, ff_real scale,
                                const ff_real *derivative, const ff_real *curvature) {
    const int ndim = pair->ndim;
    ff_gauss_newton_buffer gradient[3], hessian[6];
    ff_real *b = ff_operand_at(&pair->b, item, at) + channel * pair->b.channel_stride;
    ff_run_slopes(pair, (ff_run){b, length, pair->b.stride[2], 1, 0, 0}, at, scale, gradient);
    for (ptrdiff_t v = 0; v < ff_vectors_in(length); v++) {
        const ff_vec slope[3] = {gradient[0][v], ndim > 1 ? gradient[1][v] : ff_splat(0),
                                 ndim > 2 ? gradient[2][v] : ff_splat(0)};
        const ff_gauss_newton_terms terms = ff_gauss_newton_of(
            ndim, slope, ff_load(derivative + v * FF_LANES), ff_load(curvature + v * FF_LANES));
        FF_UNROLL_FULLY
        for (int c = 0; c < 6; c++) {
            if (c < 3) gradient[c][v] = terms.gradient[c];
            hessian[c][v] = terms.hessian[c];
        }
    }
    const int mode = channel == 0 ? FF_MODE_SET : FF_MODE_ADD;
    ff_store_terms(&pair->gradient, item, at, length, mode, gradient);
    ff_store_terms(&pair->hessian, item, at, length, mode, hessian);
}

/* `length` voxels from `at`. Their derivatives and curvatures are padded to whole vectors. */
FF_INLINE void ff_gauss_newton_row(const ff_image_pair *pair, ff_index item, ff_index channel,
                                   const ff_index at[3], ptrdiff_t length, ff_real scale,
                                   const ff_real *derivative, const ff_real *curvature) {
    for (ptrdiff_t i = 0; i < length; i += FF_GAUSS_NEWTON_RUN)
        ff_gauss_newton_run(pair, item, channel, (ff_index[]){at[0], at[1], at[2] + (ff_index)i},
                            ff_min(FF_GAUSS_NEWTON_RUN, length - i), scale, derivative + i,
                            curvature + i);
}

#endif
