/* The joint histogram in SIMD. The windows are worked out across voxels, and then each voxel adds
 * its outer product to the strips of plan.h. Sums are in float64, so they do not drift. */
#ifndef FF_CPU_MUTUAL_INFORMATION_COUNT_H
#define FF_CPU_MUTUAL_INFORMATION_COUNT_H

#include "block.h"
#include "kernels/mutual_information/parzen.h"
#include "lib-cpu/simd/widen.h"

/* What a vector of voxels adds to the strips. */
typedef struct {
    _Alignas(FF_VECTOR_BYTES) double rows[FF_MI_TAPS][FF_LANES]; /* a's window, times the weight */
    double fraction[FF_LANES];                                   /* b's */
    int32_t offset[FF_LANES];
} vector_terms;

FF_INLINE void store_wide(double *to, ff_vec v) {
    FF_UNROLL
    for (int half = 0; half < FF_HALVES; half++) {
        const ff_wide wide = ff_widen(v, half);
        memcpy(to + half * FF_WIDE_LANES, &wide, sizeof wide);
    }
}

FF_INLINE void find_terms(vector_terms *e, const ff_mi_window windows[2], ff_vec weight,
                          ff_vec first) {
    ff_vec rows[FF_MI_TAPS];
    ff_spline_basis(3, windows[0].fraction, rows);
    FF_UNROLL
    for (int tap = 0; tap < FF_MI_TAPS; tap++) store_wide(e->rows[tap], rows[tap] * weight);
    store_wide(e->fraction, windows[1].fraction);
    const ff_int_vec offset = __builtin_convertvector(first, ff_int_vec) * FF_MI_TAPS;
    memcpy(e->offset, &offset, sizeof offset);
}

/* Six times one voxel's window, by Horner's rule, which is quicker than transposing it. */
FF_INLINE ff_quad window_of(double fraction, int first) {
    static const double powers[][FF_MI_TAPS] = {
        {-1, 3, -3, 1}, {3, -6, 3, 0}, {-3, 0, 3, 0}, {1, 4, 1, 0}};
    ff_quad window = *(const ff_quad *)&powers[0][first];
    FF_UNROLL
    for (int i = 1; i <= 3; i++)
        window = ff_quad_madd(window, fraction, *(const ff_quad *)&powers[i][first]);
    return window;
}

FF_INLINE void add_voxel(double *strips, const vector_terms *e, int lane) {
    double *first = strips + e->offset[lane];
    FF_OPAQUE(first);
    FF_UNROLL
    for (int column = 0; column < FF_MI_TAPS; column += FF_QUAD_LANES) {
        const ff_quad window = window_of(e->fraction[lane], column);
        FF_UNROLL
        for (int row = 0; row < FF_MI_TAPS; row++) {
            ff_quad *sum = (ff_quad *)(first + row * FF_MI_TAPS + column);
            *sum = ff_quad_madd(window, e->rows[row][lane], *sum);
        }
    }
}

/* Neighbours in a smooth image share a cell, so the two halves of the list take turns. */
static void add_terms(double *strips, const vector_terms *list, ptrdiff_t length) {
    const ptrdiff_t half = length / 2;
    for (ptrdiff_t v = 0; v < half; v++) {
        FF_UNROLL
        for (int lane = 0; lane < FF_LANES; lane++) {
            add_voxel(strips, &list[v], lane);
            add_voxel(strips, &list[half + v], lane);
        }
    }
    for (int lane = 0; length % 2 != 0 && lane < FF_LANES; lane++)
        add_voxel(strips, &list[length - 1], lane);
}

static void fold_strips(const ff_mi_job *job, double *histogram, const double *strips) {
    const ptrdiff_t bins = job->bins, copy_size = ff_mi_strips_size(job);
    for (ptrdiff_t cell = 0; cell < ff_mi_cells(job); cell++) {
        for (ptrdiff_t row = 0; row < bins; row++, strips += FF_MI_TAPS) {
            FF_UNROLL
            for (int column = 0; column < FF_MI_TAPS; column += FF_QUAD_LANES) {
                ff_quad *sum = (ff_quad *)(histogram + row * bins + cell + column), total = {0};
                FF_UNROLL
                for (int copy = 0; copy < FF_MI_COPIES; copy++)
                    total += *(const ff_quad *)(strips + copy * copy_size + column);
                *sum = ff_quad_madd(total, 1.0 / 6, *sum);
            }
        }
    }
}

static void count(const ff_mi_wave *wave, const ff_mi_task *task, double *histogram,
                  double *strips) {
    const ff_mi_bins bins = ff_mi_bins_of(wave, task->slot);
    const ptrdiff_t copy_size = ff_mi_strips_size(&wave->job);
    memset(strips, 0, FF_MI_COPIES * copy_size * sizeof *strips);
    const ff_vec size = ff_splat((ff_real)wave->job.bins);
    ff_vec copy; /* where each lane's copy of the strips starts, in rows */
    for (int lane = 0; lane < FF_LANES; lane++)
        copy[lane] = (ff_real)(lane % FF_MI_COPIES) * bins.cells * (ff_real)wave->job.bins;
    vector_terms list[BLOCK_VECTORS];
    block b;
    for (start_blocks(&b, wave, task); next_block(&b);) {
        ptrdiff_t length = 0;
        for (ptrdiff_t i = 0; i < b.length; i += FF_LANES) {
            ff_vec weight = ff_load(b.weight + i) * bins.weight_unit;
            for (; i + FF_LANES < b.length && repeats(&b, i + FF_LANES); i += FF_LANES)
                weight += ff_load(b.weight + i + FF_LANES) * bins.weight_unit;
            if (ff_all(weight == 0)) continue;
            const ff_mi_window windows[] = {ff_mi_locate(&bins, 0, ff_load(b.x[0] + i)),
                                            ff_mi_locate(&bins, 1, ff_load(b.x[1] + i))};
            find_terms(&list[length++], windows, weight,
                       ff_madd(windows[1].cell, size, windows[0].cell + copy));
        }
        add_terms(strips, list, length);
    }
    fold_strips(&wave->job, histogram, strips);
}

#endif
