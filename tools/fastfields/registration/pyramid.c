#include "pyramid.h"

#include "report.h"
#include "statistics.h"

/* A gradient needs a few voxels. */
enum { SHORTEST_COARSE_AXIS = 4 };

/* A CT scanner pads with one value, far below that of air, which is negative too. */
static double above_padding(const struct array *voxels, struct window window) {
    double next = window.white;
    for (int64_t k = 0; k < SAMPLES && k < voxels->count; k++) {
        const double value = array_get(voxels, sample_index(voxels, k));
        if (value > window.black && value < next) next = value;
    }
    return next < 0 && next < window.white &&
                   next - window.black > 0.15 * (window.white - window.black)
               ? next
               : window.black;
}

struct scan scan_make(const struct array *voxels, const struct grid *grid, const char *path) {
    struct window window = window_of(voxels);
    window.black = above_padding(voxels, window);
    if (window.black == window.white)
        fail(path, "is %s, so there is nothing to register",
             window.black == 0 ? "empty" : "constant");
    struct scan scan = {*grid,
                        array_make((struct format){voxels->format.device, voxels->format.ndim,
                                                   voxel_type_real(false)},
                                   grid->shape, 1)};
    for (int64_t i = 0; i < voxels->count; i++) {
        const double level = (array_get(voxels, i) - window.black) / (window.white - window.black);
        array_set(&scan.voxels, i, level > 0 && level < INFINITY ? fmin(level, 1) : 0);
    }
    array_send(&scan.voxels);
    return scan;
}

void scan_free(struct scan *scan) {
    array_free(&scan->voxels);
}

struct grid grid_coarsen(const struct grid *grid, double millimetres) {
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

void stretch(const struct engine *engine, struct array *out, struct array *in) {
    ff_resizing linear = ff_resizing_make(in->format.ndim, 1, FF_BOUND_DCT2);
    for (int d = 0; d < linear.ndim; d++) linear.antialias[d] = true;
    require(ff_resize(engine->ctx, TENSOR(out), TENSOR(in), &linear));
}

struct scan scan_coarsen(const struct engine *engine, const struct scan *scan, double millimetres) {
    struct scan coarse = {.grid = grid_coarsen(&scan->grid, millimetres)};
    struct array fine = scan->voxels;
    coarse.voxels = array_make(fine.format, coarse.grid.shape, 1);
    stretch(engine, &coarse.voxels, &fine);
    array_fetch(&coarse.voxels);
    return coarse;
}

double scan_resolution(const struct scan *scan) {
    double size[3];
    size_t count = 0;
    for (int d = 0; d < 3; d++)
        if (scan->grid.shape[d] > 1) size[count++] = matrix_column_length(scan->grid.to_world, d);
    return quantile(size, count, 0.4);
}

/* The median of the voxels on the faces. */
static double background_of(const struct scan *scan) {
    const struct array *voxels = &scan->voxels;
    SCOPED_MEMORY double *values = allocate_zeros(SAMPLES, sizeof *values);
    size_t count = 0;
    for (int64_t k = 0; k < SAMPLES && k < voxels->count; k++) {
        const int64_t i = sample_index(voxels, k);
        bool is_on_face = false;
        for (int d = 0; d < voxels->format.ndim; d++)
            is_on_face |= voxels->shape[d] > 2 &&
                          i / voxels->strides[d] % voxels->shape[d] % (voxels->shape[d] - 1) == 0;
        if (is_on_face) values[count++] = array_get(voxels, i);
    }
    return quantile(values, count, 0.5);
}

void scan_centre_of_mass(const struct scan *scan, double world[3]) {
    const int64_t *n = scan->grid.shape;
    const float *value = scan->voxels.host;
    const double background = background_of(scan);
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
    for (int d = 0; d < 3; d++) world[d] = matrix_map_point(&scan->grid.to_world, centre, d);
}
