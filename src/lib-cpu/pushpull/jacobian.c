#include "jacobian.h"

#include "kernels/pushpull/coords.h"

#define LOOKAHEAD_POINTS 512
#define CACHE_LINE 64

ff_slopes ff_survey(const ff_pushpull_job *job) {
    ff_slopes slopes = {0};
    ff_matrix affine = {0};
    ff_load_affine(job, job->ndim, 0, &affine);
    for (int a = 0; a < 3; a++) {
        ff_site site[2] = {0};
        ff_point point = {0, {job->points[0] / 2, job->points[1] / 2, job->points[2] / 2}};
        const int64_t steps = job->points[a] / 2;
        for (int end = 0; end < 2 && steps > 0; end++) {
            point.at[a] = job->points[a] / 4 + end * steps;
            ff_locate(FF_LEAF(job->ndim, ANY, ANY), job, &affine, point, &site[end]);
        }
        if (steps == 0 || site[0].fate != FF_POINT_KEPT || site[1].fate != FF_POINT_KEPT) continue;
        for (int d = 0; d < job->ndim; d++)
            slopes.along[a][d] = (double)(site[1].first[d] - site[0].first[d]) / (double)steps;
    }
    return slopes;
}

static void swap_point_axes(ff_pushpull_job *job, ff_slopes *slopes, int a, int b) {
    FF_SWAP(job->points[a], job->points[b]);
    FF_SWAP(job->values.stride[a], job->values.stride[b]);
    FF_SWAP(job->coords.stride[a], job->coords.stride[b]);
    FF_SWAP(job->d_coords.stride[a], job->d_coords.stride[b]);
    for (int d = 0; d < job->ndim; d++) {
        int *point_axis = &job->axis[d].point_axis;
        if (*point_axis == a || *point_axis == b) *point_axis = a + b - *point_axis;
        FF_SWAP(slopes->along[a][d], slopes->along[b][d]);
    }
}

bool ff_turn_to_field(ff_pushpull_job *job, ff_slopes *slopes) {
    const int last = job->ndim - 1;
    const int best = fabs(slopes->along[0][last]) > fabs(slopes->along[1][last]) ? 0 : 1;
    if (fabs(slopes->along[best][last]) <= 2 * fabs(slopes->along[2][last]) ||
        job->points[best] < 16)
        return false;
    swap_point_axes(job, slopes, best, 1);
    swap_point_axes(job, slopes, 1, 2);
    return true;
}

/* Lists the cache lines of a block's `columns` in a view, `shift` elements further on. */
static void list_lines(int64_t *lines, const ff_blocks *blocks, const ff_operand *operand,
                       int64_t bytes, int64_t columns, int64_t shift) {
    const int64_t step = operand->stride[blocks->crossed ? 1 : 2],
                  apart = operand->stride[blocks->crossed ? 2 : 1];
    const int64_t points = blocks->crossed ? blocks->rows : blocks->length;
    const int64_t runs = blocks->crossed ? blocks->length : blocks->rows;
    const int64_t planes = ff_abs(operand->channel_stride) > ff_abs(step) ? columns : 1;
    if (step == 0) return;
    const int64_t stride = ff_max(CACHE_LINE / bytes, ff_abs(step)) * (step < 0 ? -1 : 1);
    int count = 0;
    for (int64_t i = 0; i < planes * runs && count < FF_LOOKAHEAD_LINES; i++) {
        const int64_t first = shift + i / runs * operand->channel_stride + i % runs * apart;
        for (int64_t at = 0; ff_abs(at) < points * ff_abs(step); at += stride)
            if (count < FF_LOOKAHEAD_LINES) lines[count++] = (first + at) * bytes;
    }
}

/* A point axis, and how many steps along it the walk takes in about LOOKAHEAD_POINTS points. */
typedef struct {
    int axis;
    int64_t steps;
} distance;

static distance distance_along(const ff_blocks *blocks, int axis) {
    const int64_t block_size[3] = {1, blocks->rows, blocks->length};
    int64_t blocks_per_step = axis == (blocks->crossed ? 1 : 2) ? 1 : blocks->radix[FF_PIECE];
    if (axis == 0) blocks_per_step *= blocks->radix[FF_IN_BAND];
    return (distance){axis, block_size[axis] *
                                ff_ceil_div(LOOKAHEAD_POINTS / FF_BLOCK_POINTS, blocks_per_step)};
}

void ff_look_ahead(ff_lookahead *ahead, const ff_blocks *blocks, const ff_slopes *slopes) {
    const ff_pushpull_job *job = &blocks->job;
    /* New voxels come with the slowest axis of the walk. The wide bands of a crossed walk would
     * push the points of that step out of cache again, so those are fetched a few pieces ahead. */
    const int slowest = job->points[0] > 1 ? 0 : job->points[1] > 1 && !blocks->crossed ? 1 : 2;
    const distance field = distance_along(blocks, slowest);
    const distance points = blocks->crossed ? distance_along(blocks, 1) : field;
    const int64_t bytes = ff_type_bytes(job->field_type);

    *ahead = (ff_lookahead){0};
    list_lines(ahead->coords, blocks, &job->coords, job->coords_bits / 8, job->ndim,
               points.steps * job->coords.stride[points.axis]);
    list_lines(ahead->values, blocks, &job->values, ff_type_bytes(job->values_type),
               job->field.channels, points.steps * job->values.stride[points.axis]);
    for (int d = 0; d < job->ndim; d++) {
        const double slope = slopes->along[field.axis][d];
        /* From the window's first voxel to its leading side, or else to its middle. */
        const int order = job->axis[d].order, across = slope > 0.5    ? order
                                                       : slope < -0.5 ? 0
                                                                      : order / 2;
        const double voxels = fmin(fmax(slope * (double)(field.steps + 1), -1024), 1024);
        ahead->field += (llround(voxels) + across) * job->field.stride[d] * bytes;
    }
}

void ff_look_at_next_item(ff_lookahead *ahead, const ff_blocks *blocks) {
    const ff_pushpull_job *job = &blocks->job;
    const int64_t bytes = ff_type_bytes(job->field_type);
    *ahead = (ff_lookahead){.field = job->field.item_stride * bytes};
    list_lines(ahead->coords, blocks, &job->coords, job->coords_bits / 8, job->ndim,
               job->coords.item_stride);
    list_lines(ahead->values, blocks, &job->values, ff_type_bytes(job->values_type),
               job->field.channels, job->values.item_stride);
}
