#include "lncc.h"

#include <float.h>

#include "report.h"
#include "resample.h"

/* A window is a tent, which reaches this many voxels each way. */
#define WINDOW 6.0

/* Variances below this are noise. */
#define FLAT 1e-4

/* The share of the variance that a perfect match is still taken to leave. */
#define UNEXPLAINED 0.1

/* The channels of `products`, and of their means in `moments`. */
enum { MOVED, MOVED_SQUARED, CROSSED, FIXED, FIXED_SQUARED, PRODUCTS };
enum { FIXED_MEAN, MOVED_MEAN, GAIN, TRUST, COEFFICIENTS };

static float *channel_of(const struct array *array, int channel) {
    return array_channel(array, channel).host;
}

static void average(struct matching *m, int first, int count) {
    struct array from = array_channels(&m->products, first, count),
                 to = array_channels(&m->moments, first, count);
    array_send(&from);
    stretch(m->engine, &to, &from);
    array_fetch(&to);
}

struct matching matching_open(const struct engine *engine, const struct scan *fixed,
                              const struct scan *moving, double millimetres) {
    struct matching m = {.engine = engine,
                         .fixed = scan_coarsen(engine, fixed, millimetres),
                         .moving = scan_coarsen(engine, moving, millimetres)};
    const struct format format = m.fixed.voxels.format;
    const struct grid *grid = &m.fixed.grid, windows = grid_coarsen(grid, WINDOW * millimetres);
    const int entries = format.ndim * (format.ndim + 1) / 2;
    m.controls = grid_coarsen(grid, 2 * millimetres);
    m.hessian = array_make(format, m.controls.shape, entries);
    m.gradient = array_make(format, m.controls.shape, format.ndim);
    m.products = array_make(format, grid->shape, PRODUCTS);
    m.moments = array_make(format, windows.shape, PRODUCTS);
    m.windows = array_make(format, windows.shape, COEFFICIENTS);
    m.coefficients = array_make(format, grid->shape, COEFFICIENTS);
    m.terms = array_make(format, grid->shape, 9);
    const float *value = m.fixed.voxels.host;
    float *copy = channel_of(&m.products, FIXED), *squared = channel_of(&m.products, FIXED_SQUARED);
    for (int64_t i = 0; i < m.fixed.voxels.count; i++) squared[i] = (copy[i] = value[i]) * value[i];
    average(&m, FIXED, 2);
    return m;
}

void matching_close(struct matching *m) {
    struct array *const arrays[] = {&m->fixed.voxels, &m->moving.voxels, &m->hessian,
                                    &m->gradient,     &m->products,      &m->moments,
                                    &m->windows,      &m->coefficients,  &m->terms};
    for (int i = 0; i < (int)(sizeof arrays / sizeof(void *)); i++) array_free(arrays[i]);
}

void change_units(struct array *displacement, const int64_t *shape) {
    array_fetch(displacement);
    for (int d = 0; d < displacement->format.ndim; d++) {
        struct array component = array_channel(displacement, d);
        array_add(&component, &component, (double)shape[d] / (double)displacement->shape[d] - 1);
    }
    array_send(displacement);
}

static void warp(struct matching *m, const matrix *map, struct array *u) {
    struct array moved = array_channel(&m->products, MOVED);
    SCOPED_ARRAY struct array affine = affine_array(map, moved.format);
    const DLTensor matrix_tensor = array_tensor(&affine),
                   controls = u ? array_tensor(u) : matrix_tensor;
    ff_coords at = u ? ff_coords_coarse(&controls, CONTROL_ORDER) : ff_coords_affine(NULL);
    at.affine = &matrix_tensor;
    if (u) change_units(u, moved.shape);
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_REPLICATE);
    require(ff_pull(m->engine->ctx, TENSOR(&moved), TENSOR(&m->moving.voxels), &at, &linear));
    array_fetch(&moved);
}

static void compare_windows(struct matching *m) {
    const float *fixed = m->fixed.voxels.host, *moved = channel_of(&m->products, MOVED);
    float *squared = channel_of(&m->products, MOVED_SQUARED),
          *crossed = channel_of(&m->products, CROSSED);
#pragma omp parallel for simd num_threads(ff_context_get_threads(m->engine->ctx))
    for (int64_t i = 0; i < m->fixed.voxels.count; i++) {
        squared[i] = moved[i] * moved[i];
        crossed[i] = moved[i] * fixed[i];
    }
    average(m, MOVED, 3);
    const int64_t count = m->windows.count / COEFFICIENTS;
    double correlated = 0, varied = DBL_MIN;
    for (int64_t i = 0; i < count; i++) {
        const float *mean = (const float *)m->moments.host + i;
        float *out = (float *)m->windows.host + i;
        const double f = out[FIXED_MEAN * count] = mean[FIXED * count],
                     w = out[MOVED_MEAN * count] = mean[MOVED * count];
        const double of_fixed = mean[FIXED_SQUARED * count] - f * f + FLAT,
                     of_moved = mean[MOVED_SQUARED * count] - w * w + FLAT;
        const double correlation =
            fmax(mean[CROSSED * count] - f * w, 0) / sqrt(of_fixed * of_moved);
        correlated += (of_fixed - FLAT) * correlation;
        varied += of_fixed - FLAT;
        out[GAIN * count] = (float)sqrt(of_fixed / of_moved);
        out[TRUST * count] = (float)sqrt(
            correlation / (of_fixed * (1 - (1 - UNEXPLAINED) * correlation * correlation)));
    }
    m->correlation = correlated / varied;
    array_send(&m->windows);
    stretch(m->engine, &m->coefficients, &m->windows);
    array_fetch(&m->coefficients);
}

/* The voxels of a row that the affine takes inside the moving scan. */
static void find_overlap(const struct matching *m, const matrix *map, const double start[3],
                         int64_t range[2]) {
    double low = 0, high = (double)m->fixed.grid.shape[0] - 1;
    for (int d = 0; d < m->terms.format.ndim; d++) {
        const double x = matrix_map_point(map, start, d), slope = map->m[d][0] + 1e-30;
        const double a = (-0.5 - x) / slope,
                     b = ((double)m->moving.grid.shape[d] - 0.5 - x) / slope;
        low = fmax(low, ceil(fmin(a, b)));
        high = fmin(high, floor(fmax(a, b)));
    }
    range[0] = low <= high ? (int64_t)low : 0;
    range[1] = low <= high ? (int64_t)high + 1 : 0;
}

/* The slope is the mean of both scans', which is right to second order at the best match. The
 * channels of `terms` are a packed 3 x 3 matrix and then a vector. */
static void linearise_run(const struct matching *m, const int64_t at[3], int64_t end) {
    const int64_t *n = m->fixed.grid.shape, plane = m->fixed.voxels.count;
    const int64_t first = (at[2] * n[1] + at[1]) * n[0], stride[3] = {1, n[0], n[0] * n[1]};
    int64_t before[3], after[3];
    float factor[3];
    for (int d = 0; d < 3; d++) {
        before[d] = at[d] > 0 ? -stride[d] : 0;
        after[d] = at[d] < n[d] - 1 ? stride[d] : 0;
        factor[d] =
            (before[d] && after[d] ? 0.25F : 0.5F) * (float)n[d] / (float)m->controls.shape[d];
    }
    const float *f = (const float *)m->fixed.voxels.host + first,
                *w = channel_of(&m->products, MOVED) + first;
    const float *c = (const float *)m->coefficients.host + first;
    float *out = (float *)m->terms.host + first;
#pragma omp simd
    for (int64_t i = at[0]; i < end; i++) {
        const float gain = c[i + GAIN * plane], trust = c[i + TRUST * plane];
        const float residual =
            trust * (f[i] - c[i + FIXED_MEAN * plane] - gain * (w[i] - c[i + MOVED_MEAN * plane]));
#define SLOPE(d)         \
    (trust * factor[d] * \
     (f[i + after[d]] - f[i + before[d]] + gain * (w[i + after[d]] - w[i + before[d]])))
        const float x = SLOPE(0), y = SLOPE(1), z = SLOPE(2);
        out[i] = x * x, out[i + plane] = y * y, out[i + 2 * plane] = z * z;
        out[i + 3 * plane] = x * y, out[i + 4 * plane] = x * z, out[i + 5 * plane] = y * z;
        out[i + 6 * plane] = x * residual, out[i + 7 * plane] = y * residual,
                    out[i + 8 * plane] = z * residual;
    }
}

/* Its two end voxels are runs of their own, since their differences are one-sided. */
static void linearise_row(const struct matching *m, const matrix *map, int64_t row) {
    const int64_t *n = m->fixed.grid.shape;
    int64_t range[2], at[3] = {0, row % n[1], row / n[1]};
    find_overlap(m, map, (const double[]){0, (double)at[1], (double)at[2]}, range);
    for (int k = 0; k < 9; k++) {
        float *out = channel_of(&m->terms, k) + row * n[0];
        memset(out, 0, (size_t)range[0] * sizeof *out);
        memset(out + range[1], 0, (size_t)(n[0] - range[1]) * sizeof *out);
    }
    for (at[0] = range[0]; at[0] < range[1];) {
        const int64_t end =
            at[0] == 0 || at[0] == n[0] - 1 ? at[0] + 1 : range[1] - (range[1] == n[0]);
        linearise_run(m, at, end);
        at[0] = end;
    }
}

void matching_linearise(struct matching *m, const matrix *affine, struct array *u) {
    const struct grid *grid = &m->fixed.grid;
    const matrix map = grid_map(grid, *affine, &m->moving.grid);
    warp(m, &map, u);
    compare_windows(m);
#pragma omp parallel for num_threads(ff_context_get_threads(m->engine->ctx))
    for (int64_t row = 0; row < grid->shape[1] * grid->shape[2]; row++) linearise_row(m, &map, row);
    array_send(&m->terms);
    const int ndim = m->terms.format.ndim;
    for (int k = 0; k < m->hessian.shape[ndim]; k++) {
        struct array to = array_channel(&m->hessian, k),
                     from = array_channel(&m->terms, k + (k >= ndim ? 3 - ndim : 0));
        stretch(m->engine, &to, &from);
    }
    struct array vector = array_channels(&m->terms, 6, ndim);
    stretch(m->engine, &m->gradient, &vector);
}
