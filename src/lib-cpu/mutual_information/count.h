/* The joint histogram in SIMD. The windows are worked out across voxels, and then each voxel adds
 * its outer product to the strips of plan.h. Sums are in float64, so they do not drift. */
#ifndef FF_CPU_MUTUAL_INFORMATION_COUNT_H
#define FF_CPU_MUTUAL_INFORMATION_COUNT_H

#include "block.h"
#include "kernels/mutual_information/parzen.h"
#include "lib-cpu/simd/widen.h"

/* A row of a strip is one piece, or two where vectors are narrow. */
enum { PIECE = FF_VECTOR_BYTES == 16 ? 2 : FF_MI_TAPS };

typedef double piece __attribute__((vector_size(PIECE * sizeof(double)), aligned(8), may_alias));
typedef ff_real narrow_piece __attribute__((vector_size(PIECE * sizeof(ff_real))));

typedef struct {
    _Alignas(FF_VECTOR_BYTES) double rows[FF_MI_TAPS][BLOCK]; /* a's window, times the weight */
    ff_real columns[BLOCK][FF_MI_TAPS];                       /* b's window */
    int32_t offset[BLOCK];                                    /* in the strips */
    ptrdiff_t length;
} window_list;

FF_INLINE void list_windows(window_list *list, ptrdiff_t i, const ff_mi_window windows[2],
                            ff_vec weight, int bins) {
    ff_vec rows[FF_MI_TAPS], columns[FF_MI_TAPS];
    ff_spline_basis(3, windows[0].fraction, rows);
    ff_spline_basis(3, windows[1].fraction, columns);
    const ff_vec row = ff_madd(windows[1].cell, ff_splat((ff_real)bins), windows[0].cell);
    const ff_int_vec offset = __builtin_convertvector(row, ff_int_vec) * FF_MI_TAPS;
    memcpy(&list->offset[i], &offset, sizeof offset);
    FF_UNROLL
    for (int tap = 0; tap < FF_MI_TAPS; tap++) {
        FF_UNROLL
        for (int half = 0; half < FF_HALVES; half++) {
            const ff_wide wide = ff_widen(rows[tap] * weight, half);
            memcpy(&list->rows[tap][i + half * FF_WIDE_LANES], &wide, sizeof wide);
        }
    }
    ff_index places[FF_LANES];
    _Pragma("GCC unroll 16") for (int lane = 0; lane < FF_LANES; lane++) places[lane] =
        lane * FF_MI_TAPS;
    FF_UNROLL
    for (int tap = 0; tap < FF_MI_TAPS; tap += FF_LANES_128)
        ff_store_across(&list->columns[i][tap], places, FF_LANES_128, columns + tap);
}

FF_INLINE void add_voxel(double *strips, const window_list *list, ptrdiff_t i) {
    double *first = strips + list->offset[i];
    FF_UNROLL
    for (int column = 0; column < FF_MI_TAPS; column += PIECE) {
        narrow_piece narrow;
        memcpy(&narrow, &list->columns[i][column], sizeof narrow);
        const piece columns = __builtin_convertvector(narrow, piece);
        FF_UNROLL
        for (int row = 0; row < FF_MI_TAPS; row++)
            *(piece *)(first + row * FF_MI_TAPS + column) += list->rows[row][i] * columns;
    }
}

/* Neighbours in a smooth image share a cell, so voxels that are far apart take turns. */
static void add_windows(double *strips, ptrdiff_t copy_size, const window_list *list) {
    enum { TURNS = FF_LANES < 4 ? FF_LANES : 4 };
    const ptrdiff_t apart = list->length / TURNS;
    for (ptrdiff_t i = 0; i < apart; i++) {
        FF_UNROLL
        for (int turn = 0; turn < TURNS; turn++)
            add_voxel(strips + turn % FF_MI_COPIES * copy_size, list, i + turn * apart);
    }
}

static void fold_strips(const ff_mi_job *job, double *histogram, const double *strips) {
    const ptrdiff_t bins = job->bins, copy_size = ff_mi_strips_size(job);
    for (ptrdiff_t cell = 0; cell < ff_mi_cells(job); cell++) {
        for (ptrdiff_t row = 0; row < bins; row++, strips += FF_MI_TAPS) {
            FF_UNROLL
            for (int column = 0; column < FF_MI_TAPS; column += PIECE) {
                piece *sum = (piece *)(histogram + row * bins + cell + column), total = *sum;
                FF_UNROLL
                for (int copy = 0; copy < FF_MI_COPIES; copy++)
                    total += *(const piece *)(strips + copy * copy_size + column);
                *sum = total;
            }
        }
    }
}

static void count(const ff_mi_wave *wave, const ff_mi_task *task, double *histogram,
                  double *strips) {
    const ff_mi_bins bins = ff_mi_bins_of(wave, task->slot);
    const ptrdiff_t copy_size = ff_mi_strips_size(&wave->job);
    memset(strips, 0, FF_MI_COPIES * copy_size * sizeof *strips);
    window_list list;
    block b;
    for (start_blocks(&b, wave, task); next_block(&b);) {
        list.length = 0;
        for (ptrdiff_t i = 0; i < b.length; i += FF_LANES) {
            const ff_vec weight = ff_load(b.weight + i) * bins.weight_unit;
            if (ff_all(weight == 0)) continue;
            const ff_mi_window windows[] = {ff_mi_locate(&bins, 0, ff_load(b.x[0] + i)),
                                            ff_mi_locate(&bins, 1, ff_load(b.x[1] + i))};
            list_windows(&list, list.length, windows, weight, wave->job.bins);
            list.length += FF_LANES;
        }
        add_windows(strips, copy_size, &list);
    }
    fold_strips(&wave->job, histogram, strips);
}

#endif
