/* Each operation of a voxel job, on one voxel or line. The CPU computes every type in float64. */
#ifndef FF_KERNELS_WARP_VOXEL_H
#define FF_KERNELS_WARP_VOXEL_H

#include "kernels/dispatch/warp_dispatch.h"

/* Missing values that hold exactly half of a weight do not exceed it through rounding. */
#define FF_MAX_MISSING_WEIGHT (0.5F + 0x1p-20F)

/* A voxel's offset in each array, and its position along its line. */
typedef struct {
    int64_t out, in, mask, position;
} ff_voxel;

FF_INLINE ff_voxel ff_voxel_moved(const ff_voxel_job *job, ff_voxel at, int loop, int64_t by) {
    const ff_voxel moved = {at.out + by * job->out.stride[loop], at.in + by * job->in.stride[loop],
                            at.mask + by * job->mask.stride[loop],
                            at.position + by * job->position[loop]};
    return moved;
}

FF_INLINE ff_voxel ff_voxel_numbered(const ff_voxel_job *job, int64_t number) {
    ff_voxel at = {0, 0, 0, 0};
    FF_NO_UNROLL
    for (int loop = FF_VOXEL_LOOPS - 1; loop >= 0 && number > 0; loop--) {
        const int64_t rest = number < job->size[loop] ? 0 : number / job->size[loop];
        at = ff_voxel_moved(job, at, loop, number - rest * job->size[loop]);
        number = rest;
    }
    return at;
}

FF_INLINE ff_real ff_voxel_load(const ff_voxel_array *array, int64_t offset) {
    if (array->type == FF_REAL) return ((const ff_real *)array->data)[offset];
    return ff_load_element(array->type, array->data, offset);
}

FF_INLINE void ff_voxel_store(const ff_voxel_array *array, int64_t offset, ff_real value) {
    if (array->type == FF_REAL) {
        ((ff_real *)array->data)[offset] = value;
    } else {
        ff_store_element(array->type, array->data, offset, (float)value);
    }
}

FF_INLINE void ff_split_voxel(const ff_voxel_job *job, ff_voxel at) {
    const ff_real value = ff_voxel_load(&job->in, at.in);
    const bool is_finite = isfinite(value);
    ff_voxel_store(&job->out, at.out, is_finite || !job->renormalises ? value : 0);
    if (job->mask.data)
        ff_voxel_store(&job->mask, at.mask, is_finite ? 0 : isnan(value) ? 1 : value);
}

/* Interpolates linearly across a gap, and replicates towards an end. A line with no finite voxel is
 * unchanged. */
FF_INLINE void ff_bridge_line(const ff_voxel_job *job, ff_voxel at) {
    const ff_voxel_array *line = &job->out;
    int64_t previous = -1;
    ff_real left = 0;
    FF_NO_UNROLL
    for (int64_t next = 0; next <= job->length; next++) {
        const bool is_end = next == job->length;
        const ff_real right = is_end ? left : ff_voxel_load(line, at.out + next * line->step);
        if (!isfinite(right) || (is_end && previous < 0)) continue;
        if (previous < 0) left = right;
        FF_NO_UNROLL
        for (int64_t i = previous + 1; i < next; i++) {
            const ff_real t = (ff_real)(i - previous) / (ff_real)(next - previous);
            ff_voxel_store(line, at.out + i * line->step, (1 - t) * left + t * right);
        }
        previous = next;
        left = right;
    }
}

/* Only stored voxels contribute. */
FF_INLINE void ff_smooth_voxel(const ff_voxel_job *job, ff_voxel at) {
    const int64_t last = ff_min(job->radius, job->length - 1 - at.position);
    const ff_real peak = (ff_real)job->peak, slope = (ff_real)job->slope;
    ff_real sum = 0, total = 0;
    FF_NO_UNROLL
    for (int64_t k = -ff_min(job->radius, at.position); k <= last; k++) {
        const ff_real weight = peak - slope * (ff_real)ff_abs(k);
        if (weight > 0) sum += weight * ff_voxel_load(&job->in, at.in + k * job->in.step);
        total += weight;
    }
    ff_voxel_store(&job->out, at.out, sum / total);
}

/* The sampled mask is the weight of the missing values, unless an infinity has reached it. */
FF_INLINE void ff_restore_voxel(const ff_voxel_job *job, ff_voxel at) {
    const ff_real missing = ff_voxel_load(&job->mask, at.mask);
    ff_real value = ff_voxel_load(&job->in, at.in);
    if (job->renormalises) value /= 1 - missing;
    if (missing > FF_MAX_MISSING_WEIGHT) value = NAN;
    ff_voxel_store(&job->out, at.out, isfinite(missing) ? value : missing);
}

FF_INLINE void ff_weigh_voxel(const ff_voxel_job *job, ff_voxel at) {
    const ff_real value = ff_voxel_load(&job->in, at.in);
    ff_voxel_store(&job->out, at.out, isfinite(value) ? value : 0);
    ff_voxel_store(&job->mask, at.mask, isfinite(value) ? 1 : 0);
}

FF_INLINE void ff_normalise_voxel(const ff_voxel_job *job, ff_voxel at) {
    ff_real value = ff_voxel_load(&job->in, at.in);
    if (isfinite(value))
        value = ff_voxel_load(&job->out, at.out) / ff_voxel_load(&job->mask, at.mask);
    ff_voxel_store(&job->out, at.out, value);
}

FF_INLINE void ff_compute_voxel(ff_voxel_operation operation, const ff_voxel_job *job,
                                ff_voxel at) {
    if (operation == FF_VOXELS_SPLIT) ff_split_voxel(job, at);
    if (operation == FF_VOXELS_BRIDGE) ff_bridge_line(job, at);
    if (operation == FF_VOXELS_SMOOTH) ff_smooth_voxel(job, at);
    if (operation == FF_VOXELS_RESTORE) ff_restore_voxel(job, at);
    if (operation == FF_VOXELS_WEIGH) ff_weigh_voxel(job, at);
    if (operation == FF_VOXELS_NORMALISE) ff_normalise_voxel(job, at);
}

#endif
