/* The stages for one voxel, as the scalar reference and CUDA run them. */
#ifndef FF_KERNELS_MUTUAL_INFORMATION_VOXEL_H
#define FF_KERNELS_MUTUAL_INFORMATION_VOXEL_H

#include "kernels/similarity/gauss_newton.h"
#include "parzen.h"

typedef struct {
    ff_real x[2], weight;
} ff_mi_voxel;

FF_INLINE ff_mi_voxel ff_mi_voxel_at(const ff_image_pair *pair, const ff_mi_task *task,
                                     const ff_index at[3]) {
    const ff_mi_voxel voxel = {
        {*ff_mi_element(&pair->a, task, at), *ff_mi_element(&pair->b, task, at)},
        pair->weight.data ? *ff_mi_element(&pair->weight, task, at) : 1};
    return voxel;
}

/* Where a voxel's patch starts, in a histogram or a table. */
FF_INLINE int ff_mi_locate_voxel(const ff_mi_job *job, const ff_mi_bins *bins, ff_mi_voxel voxel,
                                 ff_mi_window windows[2]) {
    windows[0] = ff_mi_locate(bins, 0, voxel.x[0]);
    windows[1] = ff_mi_locate(bins, 1, voxel.x[1]);
    return (int)(windows[0].cell * (ff_real)job->bins + windows[1].cell);
}

/* The 4 x 4 counts under a voxel's windows, by the bin of a and then of b. */
typedef struct {
    ff_real entry[FF_MI_TAPS][FF_MI_TAPS];
} ff_mi_patch;

/* Adds a voxel's windows to a patch. */
FF_INLINE void ff_mi_spread(ff_mi_patch *patch, const ff_mi_window windows[2], ff_real weight) {
    ff_real rows[FF_MI_TAPS], columns[FF_MI_TAPS];
    ff_spline_basis(3, windows[0].fraction, rows);
    ff_spline_basis(3, windows[1].fraction, columns);
    FF_UNROLL
    for (int i = 0; i < FF_MI_TAPS; i++) {
        FF_UNROLL
        for (int j = 0; j < FF_MI_TAPS; j++) patch->entry[i][j] += weight * rows[i] * columns[j];
    }
}

FF_INLINE ff_mi_lines ff_mi_read_table(const ff_mi_job *job, const ff_mi_bins *bins,
                                       const ff_real *table, ff_mi_voxel voxel,
                                       ff_mi_window windows[2]) {
    const ff_real *first = table + ff_mi_locate_voxel(job, bins, voxel, windows);
    ff_mi_lines lines;
    ff_mi_start_lines(&lines, windows);
    FF_UNROLL
    for (int row = 0; row < FF_MI_TAPS; row++) ff_mi_add_row(&lines, row, first + row * job->bins);
    return lines;
}

/* Writes d_a and d_b, at a place in the joined pair. */
FF_INLINE void ff_mi_gradient_voxel(const ff_mi_job *job, const ff_mi_task *task,
                                    const ff_mi_bins *bins, const ff_real *table,
                                    const ff_index at[3], ff_mi_end_sums sums[2]) {
    const ff_mi_voxel voxel = ff_mi_voxel_at(&job->joined, task, at);
    ff_mi_window windows[2];
    const ff_mi_lines lines = ff_mi_read_table(job, bins, table, voxel, windows);
    FF_UNROLL
    for (int image = 0; image < 2; image++) {
        if (!ff_mi_output(job, image)->data) continue;
        const ff_real x = voxel.x[image];
        const ff_real derivative =
            ff_mi_slopes_of(lines.line[image], windows[image].fraction).first *
            ff_mi_chain(bins, image, x, voxel.weight) * bins->unit[image];
        *ff_mi_element(ff_mi_output(job, image), task, at) = derivative;
        ff_mi_add_ends(&sums[image], bins, image, x, voxel.weight, windows[image], derivative);
    }
}

/* Writes the Gauss-Newton system, at a place in the pair. */
FF_INLINE void ff_mi_system_voxel(const ff_mi_job *job, const ff_mi_task *task,
                                  const ff_mi_bins *bins, const ff_real *table,
                                  const ff_index at[3]) {
    const ff_mi_voxel voxel = ff_mi_voxel_at(&job->pair, task, at);
    ff_mi_window windows[2];
    const ff_mi_lines lines = ff_mi_read_table(job, bins, table, voxel, windows);
    const ff_mi_slopes slopes = ff_mi_slopes_of(lines.line[1], windows[1].fraction);
    const ff_real chain = ff_mi_chain(bins, 1, voxel.x[1], voxel.weight);
    ff_gauss_newton_voxel(&job->pair, (ff_index)task->item, (ff_index)task->channel, at,
                          bins->unit[1], slopes.first * chain,
                          ff_mi_curvature(bins, slopes, chain));
}

FF_INLINE void ff_mi_correct_voxel(const ff_mi_job *job, const ff_mi_task *task,
                                   const ff_mi_bins *bins, int image, const ff_real correction[2],
                                   const ff_index at[3]) {
    const ff_mi_voxel voxel = ff_mi_voxel_at(&job->joined, task, at);
    FF_UNROLL
    for (int end = 0; end < 2; end++)
        if (ff_mi_is_tie(bins, image, end, voxel.x[image], voxel.weight) > 0)
            *ff_mi_element(ff_mi_output(job, image), task, at) += correction[end];
}

#endif
