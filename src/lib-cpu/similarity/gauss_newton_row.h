/* ff_gauss_newton_voxel for a run of voxels along axis 2, in SIMD. */
#ifndef FF_CPU_SIMILARITY_GAUSS_NEWTON_ROW_H
#define FF_CPU_SIMILARITY_GAUSS_NEWTON_ROW_H

#include "kernels/similarity/gauss_newton.h"
#include "lib-cpu/simd/planar.h"

enum { FF_GAUSS_NEWTON_RUN = 128, FF_GAUSS_NEWTON_VECTORS = FF_GAUSS_NEWTON_RUN / FF_LANES };

typedef ff_vec ff_gauss_newton_buffer[FF_GAUSS_NEWTON_VECTORS];

FF_INLINE ff_planar ff_gauss_newton_planar(ff_gauss_newton_buffer *rows) {
    return (ff_planar){(ff_real *)rows, FF_GAUSS_NEWTON_RUN};
}

/* The run of b that is `step` voxels along axis d from `at`, with NaN beyond the faces. */
static void ff_load_neighbours(const ff_image_pair *pair, ff_run run, const ff_index at[3], int d,
                               int step, ff_gauss_newton_buffer *row) {
    const ptrdiff_t first = at[d] + step, last = first + (d == 2 ? run.length - 1 : 0);
    const bool is_before = first < 0, is_after = last >= pair->size[d];
    for (ptrdiff_t v = 0; v < ff_vectors_in(run.length); v++) (*row)[v] = ff_splat(NAN);
    run.length -= (is_before || is_after) * (d == 2 ? 1 : run.length);
    if (run.length == 0) return;
    if (!is_before) run.first += step * pair->b.stride[d];
    ff_copy_run(false, run, (ff_planar){(ff_real *)row + is_before, 0});
}

static void ff_store_terms(const ff_operand *out, ff_index item, const ff_index at[3],
                           ptrdiff_t length, int mode, ff_gauss_newton_buffer *rows) {
    ff_gauss_newton_buffer spare[6];
    const ff_run run = {ff_operand_at(out, item, at), length, out->stride[2], out->channels,
                        out->channel_stride,          0};
    ff_store_run(&run, ff_gauss_newton_planar(rows), mode, ff_gauss_newton_planar(spare));
}

static void ff_gauss_newton_run(const ff_image_pair *pair, ff_index item, ff_index channel,
                                const ff_index at[3], ptrdiff_t length, ff_real scale,
                                const ff_real *derivative, const ff_real *curvature) {
    ff_gauss_newton_buffer centre, before[3], after[3], gradient[3], hessian[6];
    const ff_run b = {ff_operand_at(&pair->b, item, at) + channel * pair->b.channel_stride,
                      length,
                      pair->b.stride[2],
                      1,
                      0,
                      0};
    ff_load_run(&b, ff_gauss_newton_planar(&centre));
    for (int c = 0; c < pair->ndim; c++) {
        ff_load_neighbours(pair, b, at, ff_pair_axis(pair, c), -1, &before[c]);
        ff_load_neighbours(pair, b, at, ff_pair_axis(pair, c), 1, &after[c]);
    }
    for (ptrdiff_t v = 0; v < ff_vectors_in(length); v++) {
        ff_vec slope[3] = {{0}};
        for (int c = 0; c < pair->ndim; c++)
            slope[c] = scale * ff_finite_slope(before[c][v], centre[v], after[c][v]);
        const ff_gauss_newton_terms terms =
            ff_gauss_newton_of(pair->ndim, slope, ff_load(derivative + v * FF_LANES),
                               ff_load(curvature + v * FF_LANES));
        for (int c = 0; c < 3; c++) gradient[c][v] = terms.gradient[c];
        for (int c = 0; c < 6; c++) hessian[c][v] = terms.hessian[c];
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
