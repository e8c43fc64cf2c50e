/* filter: a kernel's weights, folded onto the offsets that differ on its axis. */
#include "kernel.h"
#include "kernels/common/bound.h"

typedef struct {
    int64_t first, last;
} offsets;

/* Any other offset reads the same sample as one of these, or reads a zero. */
static offsets distinct_offsets(const ff_filter_axis *axis) {
    if (!ff_bound_repeats(axis->bound)) return (offsets){1 - axis->n, axis->n - 1};
    const int64_t period = ff_bound_period(axis->bound, axis->n);
    return (offsets){-(period / 2), (period - 1) / 2};
}

static offsets folded_offsets(const ff_filter_axis *axis, offsets given) {
    const offsets all = distinct_offsets(axis);
    if (ff_bound_repeats(axis->bound) && (given.first < all.first || given.last > all.last))
        return all;
    return (offsets){ff_max(given.first, all.first), ff_min(given.last, all.last)};
}

int64_t ff_folded_length(const ff_kernel *kernel, const ff_filter_axis *axis) {
    if (kernel->kind == FF_KERNEL_BOX) return 0;
    const int64_t radius = ff_max(-kernel->first, kernel->last);
    const offsets folded = folded_offsets(axis, (offsets){-radius, radius});
    return folded.last - folded.first + 1;
}

/* The tap that an offset adds to, or -1 if it reads only zeros. */
static int64_t tap_of(const ff_filter_axis *axis, int64_t offset) {
    const int64_t t = offset - axis->first;
    if (t >= 0 && t < axis->count) return t;
    if (ff_bound_repeats(axis->bound)) return ff_bound_phase(axis->bound, t, axis->n);
    return axis->bound == FF_BOUND_ZERO ? -1 : t < 0 ? 0 : axis->count - 1;
}

static void add_tap(const ff_filter_axis *axis, double *taps, int64_t offset, double weight) {
    const int64_t t = tap_of(axis, offset);
    if (t >= 0) taps[t] += weight;
}

/* The probabilists' Hermite polynomial: derivative k of exp(-x^2/2) is that times He_k(-x). */
static double hermite(int degree, double x) {
    double value = 1, previous = 0;
    for (int k = 0; k < degree; k++) {
        const double next = x * value - k * previous;
        previous = value;
        value = next;
    }
    return value;
}

static void fold_gaussian(const ff_filter_axis *axis, double *taps, const ff_kernel *kernel,
                          int direction) {
    const int parity = kernel->derivative % 2 ? -1 : 1;
    double total = 0;
    for (int64_t offset = kernel->last; offset >= 0; offset--) {
        const double x = (double)offset / kernel->sigma, bell = exp(-0.5 * x * x);
        if (bell == 0) continue;
        const double weight = bell * hermite(kernel->derivative, x);
        add_tap(axis, taps, direction * offset, weight);
        if (offset > 0) add_tap(axis, taps, -direction * offset, parity * weight);
        total += bell;
        if (offset > 0) total += bell; /* as a folded tap adds them, so that a lone one is 1 */
    }
    for (int64_t t = 0; t < axis->count; t++) taps[t] = taps[t] / total * kernel->gain;
}

/* Each run gives its length, and how many of the box's voxels fall on each of its taps. */
static void set_runs(ff_filter_axis *axis, const int64_t runs[FF_FILTER_RUNS][2], int64_t length) {
    int used = 0;
    for (int r = 0; r < FF_FILTER_RUNS; r++) {
        const double weight = (double)runs[r][1] / (double)length;
        if (runs[r][0] == 0) continue;
        if (used == 0 || axis->run[used - 1].weight != weight) axis->run[used++].weight = weight;
        axis->run[used - 1].count += runs[r][0];
    }
}

static void fold_box(ff_filter_axis *axis, offsets box) {
    typedef const int64_t runs[FF_FILTER_RUNS][2];
    const int64_t length = box.last - box.first + 1, count = axis->count;
    if (axis->bound == FF_BOUND_ZERO) {
        set_runs(axis, (runs){{count, 1}}, length);
    } else if (axis->bound == FF_BOUND_REPLICATE && count > 1) {
        const int64_t before = axis->first - box.first, after = length - count - before;
        set_runs(axis, (runs){{1, 1 + before}, {count - 2, 1}, {1, 1 + after}}, length);
    } else {
        /* Whole turns cover every tap, and the rest go on from `start`, perhaps around the end. */
        const int64_t turns = length / count, rest = length % count;
        const int64_t start = tap_of(axis, box.first), end = start + rest;
        set_runs(axis,
                 end <= count ? (runs){{start, turns}, {rest, turns + 1}, {count - end, turns}}
                              : (runs){{end - count, turns + 1},
                                       {count - rest, turns},
                                       {count - start, turns + 1}},
                 length);
    }
}

/* Whether the weight at each offset is `parity` times that at the opposite one. */
static bool has_parity(const ff_kernel *kernel, int parity) {
    if (kernel->first != -kernel->last) return false;
    if (kernel->kind != FF_KERNEL_TAPS) return parity == (kernel->derivative % 2 ? -1 : 1);
    for (int64_t t = 0; t <= kernel->last; t++)
        if (kernel->taps[t] != parity * kernel->taps[2 * kernel->last - t]) return false;
    return true;
}

/* The boundary with which the reversed kernel gives the transpose, or -1 if there is none. */
static int transposed_bound(const ff_kernel *kernel, int bound) {
    if (bound == FF_BOUND_ZERO || bound == FF_BOUND_DFT) return bound;
    if (bound == FF_BOUND_REPLICATE || bound == FF_BOUND_DCT1) return -1;
    if (has_parity(kernel, 1)) return bound;
    if (bound == FF_BOUND_DST1 || !has_parity(kernel, -1)) return -1;
    return bound == FF_BOUND_DCT2 ? FF_BOUND_DST2 : FF_BOUND_DCT2;
}

void ff_fold_kernel(ff_filter_axis *axis, const ff_kernel *kernel, bool transposes, double *taps) {
    const int bound = transposes ? transposed_bound(kernel, axis->bound) : -1;
    const int direction = bound < 0 ? 1 : -1;
    if (bound >= 0) axis->bound = bound;
    const offsets given = direction > 0 ? (offsets){kernel->first, kernel->last}
                                        : (offsets){-kernel->last, -kernel->first};
    const offsets folded = folded_offsets(axis, given);
    axis->first = folded.first;
    axis->count = folded.last - folded.first + 1;
    axis->transposes = transposes && bound < 0 && axis->count > 1;
    if (kernel->kind == FF_KERNEL_BOX) {
        fold_box(axis, given);
        return;
    }
    memset(taps, 0, (size_t)axis->count * sizeof *taps);
    if (kernel->kind == FF_KERNEL_GAUSSIAN) fold_gaussian(axis, taps, kernel, direction);
    for (int64_t t = 0; kernel->taps && t <= kernel->last - kernel->first; t++)
        add_tap(axis, taps, direction * (kernel->first + t), kernel->taps[t]);
    const bool is_identity = axis->count == 1 && taps[0] == 1;
    if (is_identity) axis->run[0] = (ff_filter_run){1, 1};
    axis->taps = is_identity ? NULL : taps;
}
