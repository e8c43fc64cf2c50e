/* The query points of distances to meshes and curves, and 3-D vector arithmetic. */
#ifndef FF_KERNELS_COMMON_POINTS_H
#define FF_KERNELS_COMMON_POINTS_H

#include "operand.h"

/* The arrays of a query. FOUND is the closest vertex of a mesh, or the parameter along a curve. */
enum { FF_POINTS_DISTANCE, FF_POINTS_FOUND, FF_POINTS_IN, FF_POINTS_ARRAYS };

/* Three loops over the points. `bits` is the size of each array's elements. */
typedef struct {
    int64_t size[3];
    ff_operand array[FF_POINTS_ARRAYS];
    int bits[FF_POINTS_ARRAYS];
} ff_points;

FF_INLINE int64_t ff_point_count(const ff_points *points) {
    return points->size[0] * points->size[1] * points->size[2];
}

FF_INLINE int64_t ff_points_offset(const ff_points *points, int array, int64_t number) {
    const int64_t *stride = points->array[array].stride;
    if (number < points->size[2]) return number * stride[2];
    const int64_t row = number / points->size[2];
    return row / points->size[1] * stride[0] + row % points->size[1] * stride[1] +
           number % points->size[2] * stride[2];
}

FF_INLINE void ff_points_put(const ff_points *points, int array, int64_t number, double value) {
    ff_store_float(points->array[array].data, points->bits[array],
                   ff_points_offset(points, array, number), value, false);
}

/* A point of fewer dimensions has zeros for the rest. */
typedef struct {
    double x, y, z;
} ff_xyz;

FF_INLINE ff_xyz ff_xyz_load(const void *data, int bits, int64_t offset, int64_t stride,
                             int64_t ndim) {
    const ff_xyz v = {ff_load_float(data, bits, offset),
                      ndim > 1 ? ff_load_float(data, bits, offset + stride) : 0,
                      ndim > 2 ? ff_load_float(data, bits, offset + 2 * stride) : 0};
    return v;
}

FF_INLINE ff_xyz ff_point_at(const ff_points *points, int64_t number) {
    const ff_operand *in = &points->array[FF_POINTS_IN];
    return ff_xyz_load(in->data, points->bits[FF_POINTS_IN],
                       ff_points_offset(points, FF_POINTS_IN, number), in->channel_stride,
                       in->channels);
}

FF_INLINE bool ff_xyz_is_finite(ff_xyz v) {
    return isfinite(v.x) && isfinite(v.y) && isfinite(v.z);
}

/* a + factor b */
FF_INLINE ff_xyz ff_xyz_add(ff_xyz a, double factor, ff_xyz b) {
    const ff_xyz v = {a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
    return v;
}

FF_INLINE ff_xyz ff_xyz_minus(ff_xyz a, ff_xyz b) {
    return ff_xyz_add(a, -1, b);
}

FF_INLINE double ff_xyz_dot(ff_xyz a, ff_xyz b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

FF_INLINE ff_xyz ff_xyz_cross(ff_xyz a, ff_xyz b) {
    const ff_xyz v = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return v;
}

FF_INLINE double ff_xyz_length(ff_xyz v) {
    return sqrt(ff_xyz_dot(v, v));
}

FF_INLINE double ff_squared_gap(ff_xyz a, ff_xyz b) {
    const ff_xyz gap = ff_xyz_minus(a, b);
    return ff_xyz_dot(gap, gap);
}

/* The t in [0, 1] at which a + t (b - a) is closest to q. */
FF_INLINE double ff_along_segment(ff_xyz q, ff_xyz a, ff_xyz b) {
    const ff_xyz edge = ff_xyz_minus(b, a);
    const double along = ff_xyz_dot(ff_xyz_minus(q, a), edge), length = ff_xyz_dot(edge, edge);
    return along <= 0 ? 0 : along >= length ? 1 : along / length;
}

#endif
