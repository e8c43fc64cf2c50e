#include "jacobian.h"

#include "kernels/pushpull/coords.h"

#define LOOKAHEAD_POINTS 512
#define CACHE_LINE 64

ff_point_jacobian ff_estimate_jacobian(const ff_pushpull_job *job) {
    ff_point_jacobian jacobian = {0};
    ff_matrix affine = {0};
    ff_load_affine(job, job->ndim, 0, &affine);
    for (int a = 0; a < 3; a++) {
        ff_position pos[2] = {0};
        ff_point point = {0, {job->points[0] / 2, job->points[1] / 2, job->points[2] / 2}};
        const int64_t steps = job->points[a] / 2;
        for (int end = 0; end < 2 && steps > 0; end++) {
            point.at[a] = job->points[a] / 4 + end * steps;
            ff_locate(FF_LEAF(job->ndim, ANY, ANY), job, &affine, point, &pos[end]);
        }
        if (steps == 0 || pos[0].status != FF_POINT_KEPT || pos[1].status != FF_POINT_KEPT)
            continue;
        for (int d = 0; d < job->ndim; d++)
            jacobian.along[a][d] = (double)(pos[1].first[d] - pos[0].first[d]) / (double)steps;
    }
    return jacobian;
}

static void swap_point_axes(ff_pushpull_job *job, ff_point_jacobian *jacobian, int a, int b) {
    FF_SWAP(job->points[a], job->points[b]);
    FF_SWAP(job->values.stride[a], job->values.stride[b]);
    FF_SWAP(job->coords.stride[a], job->coords.stride[b]);
    FF_SWAP(job->d_coords.stride[a], job->d_coords.stride[b]);
    for (int d = 0; d < job->ndim; d++) {
        int *point_axis = &job->axis[d].point_axis;
        if (*point_axis == a || *point_axis == b) *point_axis = a + b - *point_axis;
        FF_SWAP(jacobian->along[a][d], jacobian->along[b][d]);
    }
}

bool ff_align_rows_with_field(ff_pushpull_job *job, ff_point_jacobian *jacobian) {
    const int last = job->ndim - 1;
    const int best = fabs(jacobian->along[0][last]) > fabs(jacobian->along[1][last]) ? 0 : 1;
    if (fabs(jacobian->along[best][last]) <= 2 * fabs(jacobian->along[2][last]) ||
        job->points[best] < 16)
        return false;
    swap_point_axes(job, jacobian, best, 1);
    swap_point_axes(job, jacobian, 1, 2);
    return true;
}

/* Lists the cache lines of a block's channels in an operand, `shift` elements further on. */
static void list_cache_lines(int64_t *lines, const ff_blocks *blocks, const ff_operand *operand,
                             int64_t bytes, int64_t channels, int64_t shift) {
    const int64_t step = operand->stride[blocks->transposed ? 1 : 2],
                  apart = operand->stride[blocks->transposed ? 2 : 1];
    const int64_t points = blocks->transposed ? blocks->rows : blocks->length;
    const int64_t runs = blocks->transposed ? blocks->length : blocks->rows;
    const int64_t planes = ff_abs(operand->channel_stride) > ff_abs(step) ? channels : 1;
    if (step == 0) return;
    const int64_t stride = ff_max(CACHE_LINE / bytes, ff_abs(step)) * (step < 0 ? -1 : 1);
    int count = 0;
    for (int64_t i = 0; i < planes * runs && count < FF_LOOKAHEAD_LINES; i++) {
        const int64_t first = shift + i / runs * operand->channel_stride + i % runs * apart;
        for (int64_t at = 0; ff_abs(at) < points * ff_abs(step); at += stride)
            if (count < FF_LOOKAHEAD_LINES) lines[count++] = (first + at) * bytes;
    }
}

/* A point axis, and how far the traversal moves along it in about LOOKAHEAD_POINTS points. */
typedef struct {
    int axis;
    int64_t steps;
} distance;

static distance distance_along(const ff_blocks *blocks, int axis) {
    const int64_t block_size[3] = {1, blocks->rows, blocks->length};
    int64_t blocks_per_step = axis == (blocks->transposed ? 1 : 2) ? 1 : blocks->radix[FF_SEGMENT];
    if (axis == 0) blocks_per_step *= blocks->radix[FF_IN_BAND];
    return (distance){axis, block_size[axis] *
                                ff_ceil_div(LOOKAHEAD_POINTS / FF_BLOCK_POINTS, blocks_per_step)};
}

void ff_plan_lookahead(ff_lookahead *ahead, const ff_blocks *blocks,
                       const ff_point_jacobian *jacobian) {
    const ff_pushpull_job *job = &blocks->job;
    /* New voxels are first touched along the traversal's slowest axis. In a transposed traversal,
     * the wide bands would evict points that were prefetched that far ahead, so points are
     * prefetched only a few segments ahead. */
    const int slowest = job->points[0] > 1 ? 0 : job->points[1] > 1 && !blocks->transposed ? 1 : 2;
    const distance field = distance_along(blocks, slowest);
    const distance points = blocks->transposed ? distance_along(blocks, 1) : field;
    const int64_t bytes = ff_type_bytes(job->field_type);

    *ahead = (ff_lookahead){0};
    list_cache_lines(ahead->coords, blocks, &job->coords, job->coords_bits / 8, job->ndim,
                     points.steps * job->coords.stride[points.axis]);
    list_cache_lines(ahead->values, blocks, &job->values, ff_type_bytes(job->values_type),
                     job->field.channels, points.steps * job->values.stride[points.axis]);
    for (int d = 0; d < job->ndim; d++) {
        const double derivative = jacobian->along[field.axis][d];
        /* From the window's first voxel to its leading side, or else to its middle. */
        const int order = job->axis[d].order, across = derivative > 0.5    ? order
                                                       : derivative < -0.5 ? 0
                                                                           : order / 2;
        const double voxels = fmin(fmax(derivative * (double)(field.steps + 1), -1024), 1024);
        ahead->field += (llround(voxels) + across) * job->field.stride[d] * bytes;
    }
}

void ff_plan_batch_lookahead(ff_lookahead *ahead, const ff_blocks *blocks) {
    const ff_pushpull_job *job = &blocks->job;
    const int64_t bytes = ff_type_bytes(job->field_type);
    *ahead = (ff_lookahead){.field = job->field.item_stride * bytes};
    list_cache_lines(ahead->coords, blocks, &job->coords, job->coords_bits / 8, job->ndim,
                     job->coords.item_stride);
    list_cache_lines(ahead->values, blocks, &job->values, ff_type_bytes(job->values_type),
                     job->field.channels, job->values.item_stride);
}
