#include "pyramid.h"

#include "report.h"
#include "statistics.h"

/* A gradient needs a few voxels. */
enum { SHORTEST_COARSE_AXIS = 4 };

/* The low end of the range, without any CT padding: a single value far below that of air, which is
 * itself negative. */
static double above_padding(const struct array *voxels, struct intensity_range range) {
    double next = range.high;
    for (int64_t k = 0; k < MAX_SAMPLES && k < voxels->count; k++) {
        const double value = array_get(voxels, sample_index(voxels, k));
        if (value > range.low && value < next) next = value;
    }
    return next < 0 && next < range.high && next - range.low > 0.15 * (range.high - range.low)
               ? next
               : range.low;
}

struct image image_normalise(const struct array *voxels, const struct grid *grid,
                             const char *path) {
    struct intensity_range range = robust_range(voxels);
    range.low = above_padding(voxels, range);
    if (range.low == range.high)
        fail(path, "is %s, so there is nothing to register", range.low == 0 ? "empty" : "constant");
    struct image image = {*grid,
                          array_make((struct format){voxels->format.device, voxels->format.ndim,
                                                     voxel_type_real(false)},
                                     grid->shape, 1)};
    for (int64_t i = 0; i < voxels->count; i++) {
        const double level = (array_get(voxels, i) - range.low) / (range.high - range.low);
        array_set(&image.voxels, i, level > 0 && level < INFINITY ? fmin(level, 1) : 0);
    }
    array_upload(&image.voxels);
    return image;
}

void image_free(struct image *image) {
    array_free(&image->voxels);
}

struct grid grid_downsample(const struct grid *grid, double millimetres) {
    struct grid coarse = *grid;
    matrix to_fine = matrix_identity();
    for (int d = 0; d < 3; d++) {
        const double n = (double)grid->shape[d],
                     wanted = rint(n * matrix_column_length(grid->to_world, d) / millimetres);
        coarse.shape[d] = (int64_t)fmin(n, fmax(wanted, SHORTEST_COARSE_AXIS));
        to_fine.m[d][d] = n / (double)coarse.shape[d];
        to_fine.m[d][3] = (to_fine.m[d][d] - 1) / 2;
    }
    coarse.to_world = matrix_product(grid->to_world, to_fine);
    return coarse;
}

void resize_linear(const struct backend *backend, struct array *out, struct array *in) {
    ff_resizing linear = ff_resizing_make(in->format.ndim, 1, FF_BOUND_DCT2);
    for (int d = 0; d < linear.ndim; d++) linear.antialias[d] = true;
    require(ff_resize(backend->ctx, TENSOR(out), TENSOR(in), &linear));
}

struct image image_downsample(const struct backend *backend, const struct image *image,
                              double millimetres) {
    struct image coarse = {.grid = grid_downsample(&image->grid, millimetres)};
    struct array fine = image->voxels;
    coarse.voxels = array_make(fine.format, coarse.grid.shape, 1);
    resize_linear(backend, &coarse.voxels, &fine);
    array_download(&coarse.voxels);
    return coarse;
}

double image_resolution(const struct image *image) {
    double size[3];
    size_t count = 0;
    for (int d = 0; d < 3; d++)
        if (image->grid.shape[d] > 1) size[count++] = matrix_column_length(image->grid.to_world, d);
    return quantile(size, count, 0.4);
}

/* The median of the voxels on the image's border. */
static double background_of(const struct image *image) {
    const struct array *voxels = &image->voxels;
    SCOPED_MEMORY double *values = allocate_zeros(MAX_SAMPLES, sizeof *values);
    size_t count = 0;
    for (int64_t k = 0; k < MAX_SAMPLES && k < voxels->count; k++) {
        const int64_t i = sample_index(voxels, k);
        bool is_on_face = false;
        for (int d = 0; d < voxels->format.ndim; d++)
            is_on_face |= voxels->shape[d] > 2 &&
                          i / voxels->strides[d] % voxels->shape[d] % (voxels->shape[d] - 1) == 0;
        if (is_on_face) values[count++] = array_get(voxels, i);
    }
    return quantile(values, count, 0.5);
}

void image_centre_of_mass(const struct image *image, double world[3]) {
    const int64_t *n = image->grid.shape;
    const float *value = image->voxels.host;
    const double background = background_of(image);
    double centre[3] = {0}, mass = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        for (int64_t j = 0; j < n[1]; j++) {
            for (int64_t i = 0; i < n[0]; i++, value++) {
                const double weight = fabs(*value - background);
                mass += weight;
                centre[0] += weight * (double)i;
                centre[1] += weight * (double)j;
                centre[2] += weight * (double)k;
            }
        }
    }
    for (int d = 0; d < 3; d++) centre[d] /= mass;
    for (int d = 0; d < 3; d++) world[d] = matrix_map_point(&image->grid.to_world, centre, d);
}
