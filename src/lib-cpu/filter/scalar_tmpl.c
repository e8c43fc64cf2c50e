/* filter: the scalar leaf, which sums one result at a time in float64. It is the reference for the
 * SIMD one. */
#include "plan.h"

typedef struct {
    const void *data;
    ff_type type;
    int64_t start, stride;
} line;

static double term(line x, int64_t i, double weight) {
    const int64_t at = x.start + i * x.stride;
    if ((ff_real)weight == 0) return 0;
    return weight * (FF_REAL_BITS == 64 ? ((const double *)x.data)[at]
                                        : ff_load_element(x.type, x.data, at));
}

static double row_times(const ff_filter_axis *axis, int64_t i, line x) {
    double sum = 0;
    for (int64_t t = 0; t < axis->count; t++) {
        const ff_folded k = ff_fold(axis->bound, i + axis->first + t, axis->n);
        sum += term(x, k.index, k.sign * ff_filter_weight(axis, t));
    }
    return sum;
}

static double column_times(const ff_filter_axis *axis, int64_t j, line x) {
    double sum = 0;
    for (int side = 0; side < FF_FILTER_SIDES; side++) {
        const ff_filter_images images = ff_filter_images_of(axis, j, side);
        for (int64_t k = images.begin; k < images.end; k++)
            for (int64_t i = ff_max(k - ff_filter_last(axis), 0);
                 i <= ff_min(k - axis->first, axis->n - 1); i++)
                sum += term(x, i, images.sign * ff_filter_weight(axis, k - axis->first - i));
    }
    return sum;
}

static ff_real filter_at(const ff_filter_axis *axis, int64_t i, line x) {
    return (ff_real)(axis->transposes ? column_times(axis, i, x) : row_times(axis, i, x));
}

static void filter_plane(const ff_filter_job *job, int64_t in, int64_t out, int64_t z,
                         ff_real *plane) {
    const ff_filter_axis *axis = job->axis;
    const int64_t rows = axis[1].n, columns = axis[2].n;
    ff_real *row = plane + rows * columns;
    for (int64_t i = 0; i < rows * columns; i++) {
        const int64_t start =
            in + i / columns * axis[1].in_stride + i % columns * axis[2].in_stride;
        plane[i] = filter_at(&axis[0], z, (line){job->in, job->in_type, start, axis[0].in_stride});
    }
    for (int64_t y = 0; y < rows; y++) {
        for (int64_t x = 0; x < columns; x++)
            row[x] = filter_at(&axis[1], y, (line){plane, FF_REAL, x, columns});
        for (int64_t x = 0; x < columns; x++) {
            const ff_real value = filter_at(&axis[2], x, (line){row, FF_REAL, 0, 1});
            const int64_t at =
                out + z * axis[0].out_stride + y * axis[1].out_stride + x * axis[2].out_stride;
            if (FF_REAL_BITS == 64) {
                ((double *)job->out)[at] = value;
            } else {
                ff_store_element(job->out_type, job->out, at, (float)value);
            }
        }
    }
}

static void filter_planes(const void *state, void *scratch, int64_t begin, int64_t end) {
    const ff_filter_job *job = state;
    const ff_filter_loop *loop = job->loop;
    for (int64_t unit = begin; unit < end; unit++) {
        const int64_t item = unit / job->axis[0].n, i = item / loop[1].size,
                      j = item % loop[1].size;
        filter_plane(job, i * loop[0].in_stride + j * loop[1].in_stride,
                     i * loop[0].out_stride + j * loop[1].out_stride, unit % job->axis[0].n,
                     scratch);
    }
}

const ff_filter_table FF_VARIANT(ff_filter, scalar) = {filter_planes};
