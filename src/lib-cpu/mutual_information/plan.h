/* Mutual information on the CPU: the stages that visit voxels. */
#ifndef FF_CPU_MUTUAL_INFORMATION_PLAN_H
#define FF_CPU_MUTUAL_INFORMATION_PLAN_H

#include "kernels/mutual_information/wave.h"

/* The SIMD leaves count in strips: for each cell of b and each bin of a, the four bins of b that
 * the cell covers. A voxel then adds four aligned vectors, and no two vectors partly overlap, which
 * would stall store forwarding. Voxels take turns among copies of the strips, so that one in the
 * same cell as the last does not wait for its sum. */
enum { FF_MI_COPIES = 2 };

/* In doubles. */
FF_INLINE int64_t ff_mi_strips_size(const ff_mi_job *job) {
    return (int64_t)ff_mi_cells(job) * job->bins * FF_MI_TAPS;
}

typedef struct {
    void (*scan)(const ff_mi_wave *wave, const ff_mi_task *task);

    /* Adds to a bins x bins histogram. */
    void (*count)(const ff_mi_wave *wave, const ff_mi_task *task, double *histogram,
                  double *strips);

    /* Adds to the part's ends. */
    void (*differentiate)(const ff_mi_wave *wave, const ff_mi_task *task);
    void (*correct_ends)(const ff_mi_wave *wave, const ff_mi_task *task, int image,
                         const double correction[2]);
} ff_mutual_information_table;

#endif
