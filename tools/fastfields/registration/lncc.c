#include "lncc.h"

#include <float.h>

#include "report.h"

/* The radius, in voxels, of the tent window over which local statistics are taken. */
#define WINDOW_RADIUS 6.0

/* Added to each local variance, so that uniform regions do not amplify noise. */
#define VARIANCE_FLOOR 1e-4

/* The fraction of the variance that is assumed to be noise even at a correlation of 1. It bounds
 * the weight. */
#define NOISE_FRACTION 0.1

/* The channels of `products`, and of their means in `moments`. */
enum { WARPED, WARPED_SQUARED, CROSS, FIXED, FIXED_SQUARED, PRODUCTS };
/* The channels of `windows` and `coefficients`. GAIN is the ratio of standard deviations. */
enum { FIXED_MEAN, WARPED_MEAN, GAIN, WEIGHT, COEFFICIENTS };

static float *channel_of(const struct array *array, int channel) {
    return array_channel(array, channel).host;
}

static void local_means(struct lncc *lncc, int first, int count) {
    struct array from = array_channels(&lncc->products, first, count),
                 to = array_channels(&lncc->moments, first, count);
    array_upload(&from);
    resize_linear(lncc->backend, &to, &from);
    array_download(&to);
}

struct lncc lncc_open(const struct backend *backend, const struct image *fixed,
                      const struct image *moving, double millimetres) {
    struct lncc lncc = {.backend = backend,
                        .fixed = image_downsample(backend, fixed, millimetres),
                        .moving = image_downsample(backend, moving, millimetres)};
    const struct format format = lncc.fixed.voxels.format;
    const struct grid *grid = &lncc.fixed.grid,
                      windows = grid_downsample(grid, WINDOW_RADIUS * millimetres);
    const int entries = format.ndim * (format.ndim + 1) / 2;
    lncc.controls = grid_downsample(grid, 2 * millimetres);
    lncc.hessian = array_make(format, lncc.controls.shape, entries);
    lncc.gradient = array_make(format, lncc.controls.shape, format.ndim);
    lncc.products = array_make(format, grid->shape, PRODUCTS);
    lncc.moments = array_make(format, windows.shape, PRODUCTS);
    lncc.windows = array_make(format, windows.shape, COEFFICIENTS);
    lncc.coefficients = array_make(format, grid->shape, COEFFICIENTS);
    lncc.terms = array_make(format, grid->shape, 9);
    const float *value = lncc.fixed.voxels.host;
    float *copy = channel_of(&lncc.products, FIXED),
          *squared = channel_of(&lncc.products, FIXED_SQUARED);
    for (int64_t i = 0; i < lncc.fixed.voxels.count; i++)
        squared[i] = (copy[i] = value[i]) * value[i];
    local_means(&lncc, FIXED, 2);
    return lncc;
}

void lncc_close(struct lncc *lncc) {
    struct array *const arrays[] = {&lncc->fixed.voxels, &lncc->moving.voxels, &lncc->hessian,
                                    &lncc->gradient,     &lncc->products,      &lncc->moments,
                                    &lncc->windows,      &lncc->coefficients,  &lncc->terms};
    for (int i = 0; i < (int)(sizeof arrays / sizeof(void *)); i++) array_free(arrays[i]);
}

void rescale_displacement(struct array *displacement, const int64_t *shape) {
    array_download(displacement);
    for (int d = 0; d < displacement->format.ndim; d++) {
        struct array component = array_channel(displacement, d);
        array_add(&component, &component, (double)shape[d] / (double)displacement->shape[d] - 1);
    }
    array_upload(displacement);
}

/* The matrix in ff_pull's layout for images of this format, on the device. */
static struct array affine_array(const matrix *map, struct format image) {
    int ndim = image.ndim;
    struct array affine = array_make((struct format){image.device, 1, voxel_type_real(true)},
                                     (int64_t[]){ndim}, ndim + 1);
    for (int row = 0; row < ndim; row++)
        for (int column = 0; column <= ndim; column++)
            array_set(&affine, row + ndim * column, map->m[row][column < ndim ? column : 3]);
    array_upload(&affine);
    return affine;
}

static void warp(struct lncc *lncc, const matrix *map, struct array *u) {
    struct array warped = array_channel(&lncc->products, WARPED);
    SCOPED_ARRAY struct array affine = affine_array(map, warped.format);
    const DLTensor matrix_tensor = array_tensor(&affine),
                   controls = u ? array_tensor(u) : matrix_tensor;
    ff_coords at = u ? ff_coords_coarse(&controls, CONTROL_ORDER) : ff_coords_affine(NULL);
    at.affine = &matrix_tensor;
    if (u) rescale_displacement(u, warped.shape);
    const ff_sampling linear = ff_sampling_make(1, FF_BOUND_REPLICATE);
    require(
        ff_pull(lncc->backend->ctx, TENSOR(&warped), TENSOR(&lncc->moving.voxels), &at, &linear));
    array_download(&warped);
}

static void update_coefficients(struct lncc *lncc) {
    const float *fixed = lncc->fixed.voxels.host, *warped = channel_of(&lncc->products, WARPED);
    float *squared = channel_of(&lncc->products, WARPED_SQUARED),
          *cross = channel_of(&lncc->products, CROSS);
#pragma omp parallel for simd num_threads(ff_context_get_threads(lncc->backend->ctx))
    for (int64_t i = 0; i < lncc->fixed.voxels.count; i++) {
        squared[i] = warped[i] * warped[i];
        cross[i] = warped[i] * fixed[i];
    }
    local_means(lncc, WARPED, 3);
    const int64_t count = lncc->windows.count / COEFFICIENTS;
    double weighted_sum = 0, total_variance = DBL_MIN;
    for (int64_t i = 0; i < count; i++) {
        const float *mean = (const float *)lncc->moments.host + i;
        float *out = (float *)lncc->windows.host + i;
        const double f = out[FIXED_MEAN * count] = mean[FIXED * count],
                     w = out[WARPED_MEAN * count] = mean[WARPED * count];
        const double fixed_variance = mean[FIXED_SQUARED * count] - f * f + VARIANCE_FLOOR,
                     warped_variance = mean[WARPED_SQUARED * count] - w * w + VARIANCE_FLOOR;
        const double correlation =
            fmax(mean[CROSS * count] - f * w, 0) / sqrt(fixed_variance * warped_variance);
        weighted_sum += (fixed_variance - VARIANCE_FLOOR) * correlation;
        total_variance += fixed_variance - VARIANCE_FLOOR;
        out[GAIN * count] = (float)sqrt(fixed_variance / warped_variance);
        out[WEIGHT * count] =
            (float)sqrt(correlation /
                        (fixed_variance * (1 - (1 - NOISE_FRACTION) * correlation * correlation)));
    }
    lncc->correlation = weighted_sum / total_variance;
    array_upload(&lncc->windows);
    resize_linear(lncc->backend, &lncc->coefficients, &lncc->windows);
    array_download(&lncc->coefficients);
}

/* The range of voxels in a row that the affine maps inside the moving image. */
static void find_overlap(const struct lncc *lncc, const matrix *map, const double start[3],
                         int64_t range[2]) {
    double low = 0, high = (double)lncc->fixed.grid.shape[0] - 1;
    for (int d = 0; d < lncc->terms.format.ndim; d++) {
        const double x = matrix_map_point(map, start, d), slope = map->m[d][0] + 1e-30;
        const double a = (-0.5 - x) / slope,
                     b = ((double)lncc->moving.grid.shape[d] - 0.5 - x) / slope;
        low = fmax(low, ceil(fmin(a, b)));
        high = fmin(high, floor(fmax(a, b)));
    }
    range[0] = low <= high ? (int64_t)low : 0;
    range[1] = low <= high ? (int64_t)high + 1 : 0;
}

/* The image gradient is the mean of both images', as in efficient second-order minimisation (ESM).
 * The channels of `terms` are a packed symmetric 3 x 3 Hessian, and then a vector. */
static void linearise_run(const struct lncc *lncc, const int64_t at[3], int64_t end) {
    const int64_t *n = lncc->fixed.grid.shape, plane = lncc->fixed.voxels.count;
    const int64_t first = (at[2] * n[1] + at[1]) * n[0], stride[3] = {1, n[0], n[0] * n[1]};
    int64_t before[3], after[3];
    float factor[3];
    for (int d = 0; d < 3; d++) {
        before[d] = at[d] > 0 ? -stride[d] : 0;
        after[d] = at[d] < n[d] - 1 ? stride[d] : 0;
        factor[d] =
            (before[d] && after[d] ? 0.25F : 0.5F) * (float)n[d] / (float)lncc->controls.shape[d];
    }
    const float *f = (const float *)lncc->fixed.voxels.host + first,
                *w = channel_of(&lncc->products, WARPED) + first;
    const float *c = (const float *)lncc->coefficients.host + first;
    float *out = (float *)lncc->terms.host + first;
#pragma omp simd
    for (int64_t i = at[0]; i < end; i++) {
        const float gain = c[i + GAIN * plane], weight = c[i + WEIGHT * plane];
        const float residual = weight * (f[i] - c[i + FIXED_MEAN * plane] -
                                         gain * (w[i] - c[i + WARPED_MEAN * plane]));
#define DERIVATIVE(d)     \
    (weight * factor[d] * \
     (f[i + after[d]] - f[i + before[d]] + gain * (w[i + after[d]] - w[i + before[d]])))
        const float x = DERIVATIVE(0), y = DERIVATIVE(1), z = DERIVATIVE(2);
        out[i] = x * x, out[i + plane] = y * y, out[i + 2 * plane] = z * z;
        out[i + 3 * plane] = x * y, out[i + 4 * plane] = x * z, out[i + 5 * plane] = y * z;
        out[i + 6 * plane] = x * residual, out[i + 7 * plane] = y * residual,
                    out[i + 8 * plane] = z * residual;
    }
}

/* The row's two end voxels are separate runs, since their differences are one-sided. */
static void linearise_row(const struct lncc *lncc, const matrix *map, int64_t row) {
    const int64_t *n = lncc->fixed.grid.shape;
    int64_t range[2], at[3] = {0, row % n[1], row / n[1]};
    find_overlap(lncc, map, (const double[]){0, (double)at[1], (double)at[2]}, range);
    for (int k = 0; k < 9; k++) {
        float *out = channel_of(&lncc->terms, k) + row * n[0];
        memset(out, 0, (size_t)range[0] * sizeof *out);
        memset(out + range[1], 0, (size_t)(n[0] - range[1]) * sizeof *out);
    }
    for (at[0] = range[0]; at[0] < range[1];) {
        const int64_t end =
            at[0] == 0 || at[0] == n[0] - 1 ? at[0] + 1 : range[1] - (range[1] == n[0]);
        linearise_run(lncc, at, end);
        at[0] = end;
    }
}

void lncc_linearise(struct lncc *lncc, const matrix *affine, struct array *u) {
    const struct grid *grid = &lncc->fixed.grid;
    const matrix map = grid_map(grid, *affine, &lncc->moving.grid);
    warp(lncc, &map, u);
    update_coefficients(lncc);
#pragma omp parallel for num_threads(ff_context_get_threads(lncc->backend->ctx))
    for (int64_t row = 0; row < grid->shape[1] * grid->shape[2]; row++)
        linearise_row(lncc, &map, row);
    array_upload(&lncc->terms);
    const int ndim = lncc->terms.format.ndim;
    for (int k = 0; k < lncc->hessian.shape[ndim]; k++) {
        struct array to = array_channel(&lncc->hessian, k),
                     from = array_channel(&lncc->terms, k + (k >= ndim ? 3 - ndim : 0));
        resize_linear(lncc->backend, &to, &from);
    }
    struct array vector = array_channels(&lncc->terms, 6, ndim);
    resize_linear(lncc->backend, &lncc->gradient, &vector);
}
