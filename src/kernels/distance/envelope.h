/* The distance transform of one line, by Felzenszwalb and Huttenlocher's lower envelope: of
 * parabolas for the Euclidean metric, and of cones for L1. */
#ifndef FF_KERNELS_DISTANCE_ENVELOPE_H
#define FF_KERNELS_DISTANCE_ENVELOPE_H

#include "kernels/dispatch/distance_dispatch.h"

/* A cost that is not finite counts as +infinity. In a signed transform, infinities have a side. */
FF_INLINE ff_real ff_read_cost(const ff_distance_job *job, ff_real value) {
    return job->is_signed || isfinite(value) ? value : (ff_real)INFINITY;
}

FF_INLINE ff_real ff_distance_read(const ff_distance_job *job, int64_t offset) {
    const ff_real infinity = (ff_real)INFINITY;
    if (job->mask_bytes) {
        const bool is_set = ff_load_bits(job->in.data, job->mask_bytes, offset) != 0;
        return job->is_signed ? (is_set ? -infinity : infinity) : is_set ? infinity : 0;
    }
    return ff_read_cost(job, ((const ff_real *)job->in.data)[offset]);
}

/* A signed transform runs once for each side (1 outside, -1 inside), and takes every sample of the
 * other side as a feature. */
FF_INLINE ff_lanes ff_side_cost(const ff_distance_job *job, ff_real side, ff_lanes value) {
    return job->is_signed ? ff_lanes_if_greater(side * value, ff_lanes_of(0), side * value) : value;
}

FF_INLINE ff_lanes ff_side_result(const ff_distance_job *job, ff_real side, ff_lanes least) {
    return side * (job->takes_root ? ff_lanes_sqrt(least) : least);
}

FF_INLINE double ff_step_cost(const ff_distance_job *job, double steps) {
    return job->is_euclidean ? job->spacing * job->spacing * (steps * steps)
                             : job->spacing * fabs(steps);
}

/* Entry k is the sample whose parabola or cone is the lowest from start[k] to start[k + 1]. Each
 * array has as many entries as the line has samples, `pitch` apart. */
typedef struct {
    double *position, *cost, *start;
    int64_t pitch, count;
} ff_envelope;

FF_INLINE ff_envelope ff_envelope_at(double *scratch, int64_t length, int64_t pitch) {
    const ff_envelope envelope = {scratch, scratch + length * pitch, scratch + 2 * length * pitch,
                                  pitch, 0};
    return envelope;
}

/* The position past which sample q is lower than the earlier sample p. `rise` is q's cost minus
 * p's. Two cones may never cross, and the result is then infinite. */
FF_INLINE double ff_envelope_intersection(const ff_distance_job *job, double p, double rise,
                                          double q) {
    if (job->is_euclidean) return 0.5 * (p + q + rise / (job->spacing * job->spacing * (q - p)));
    const double steps = rise / job->spacing;
    return steps >= q - p ? INFINITY : steps < p - q ? -INFINITY : 0.5 * (p + q + steps);
}

/* Samples must be added in order. */
FF_INLINE void ff_envelope_add(ff_envelope *e, const ff_distance_job *job, int64_t i, double cost) {
    if (!(cost < INFINITY)) return;
    double start = -INFINITY;
    for (; e->count > 0; e->count--) {
        const int64_t top = (e->count - 1) * e->pitch;
        start = ff_envelope_intersection(job, e->position[top], cost - e->cost[top], (double)i);
        if (start > e->start[top]) break;
    }
    if (e->count == 0) start = -INFINITY;
    if (start >= (double)(job->length - 1)) return;
    const int64_t next = e->count++ * e->pitch;
    e->position[next] = (double)i;
    e->cost[next] = cost;
    e->start[next] = start;
}

/* The envelope at i. `entry` is a cursor that starts at 0, so i must not decrease between calls. */
FF_INLINE double ff_envelope_value(const ff_envelope *e, const ff_distance_job *job, int64_t i,
                                   int64_t *entry) {
    if (e->count == 0) return INFINITY;
    while (*entry + 1 < e->count && e->start[(*entry + 1) * e->pitch] < (double)i) ++*entry;
    return e->cost[*entry * e->pitch] +
           ff_step_cost(job, (double)i - e->position[*entry * e->pitch]);
}

#ifndef FF_SIMD

/* Updates the feature transform: each sample copies the components of earlier passes from the
 * sample that this pass found nearest. */
FF_INLINE void ff_propagate_nearest(const ff_distance_job *job, int64_t first, double *copy,
                                    int64_t pitch) {
    void *data = job->nearest.data;
    const int bytes = job->nearest_bytes;
    const uint64_t none = UINT64_MAX >> (64 - 8 * bytes);
    for (int e = 0; e < job->earlier_count; e++) {
        const int64_t earlier = first + job->earlier[e];
        for (int64_t i = 0; i < job->length; i++) {
            const uint64_t index = ff_load_bits(data, bytes, earlier + i * job->nearest.step);
            copy[i * pitch] = index == none ? -1 : (double)index;
        }
        for (int64_t i = 0; i < job->length; i++) {
            const uint64_t from = ff_load_bits(data, bytes, first + i * job->nearest.step);
            ff_store_bits(data, bytes, earlier + i * job->nearest.step,
                          from == none ? none : (uint64_t)(int64_t)copy[(int64_t)from * pitch]);
        }
    }
}

FF_INLINE void ff_transform_line(const ff_distance_job *job, int64_t line, double *scratch,
                                 int64_t pitch) {
    const int64_t in = ff_line_offset(job, &job->in, line),
                  nearest = ff_line_offset(job, &job->nearest, line);
    ff_real *out = (ff_real *)job->out.data + ff_line_offset(job, &job->out, line);
    for (int side = 1; side >= (job->is_signed ? -1 : 1); side -= 2) {
        ff_envelope envelope = ff_envelope_at(scratch, job->length, pitch);
        for (int64_t i = 0; i < job->length; i++)
            ff_envelope_add(
                &envelope, job, i,
                ff_side_cost(job, (ff_real)side, ff_distance_read(job, in + i * job->in.step)));
        for (int64_t i = 0, entry = 0; i < job->length; i++) {
            const ff_real least = (ff_real)ff_envelope_value(&envelope, job, i, &entry);
            if (!job->is_signed || least > 0)
                out[i * job->out.step] = ff_side_result(job, (ff_real)side, least);
            if (job->nearest.data)
                ff_store_bits(
                    job->nearest.data, job->nearest_bytes, nearest + i * job->nearest.step,
                    (uint64_t)(envelope.count ? (int64_t)envelope.position[entry * pitch] : -1));
        }
    }
    if (job->nearest.data) ff_propagate_nearest(job, nearest, scratch, pitch);
}

#endif

#endif
