/* Watertight ray casting through the BVH. A ray through an edge or a vertex is perturbed
 * symbolically, to the same side for every face, so it cannot slip through a closed surface. */
#ifndef FF_KERNELS_MESH_RAY_H
#define FF_KERNELS_MESH_RAY_H

#include "kernels/dispatch/mesh_dispatch.h"

/* The direction is frame[0]. The frame only permutes and negates axes, so it adds no rounding. */
typedef struct {
    ff_xyz origin, frame[3];
    int ndim;
} ff_ray;

FF_INLINE ff_xyz ff_along_axis(int axis, double length) {
    const ff_xyz v = {axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0};
    return v;
}

/* Along a coordinate axis, with a sign of 1 or -1. */
FF_INLINE ff_ray ff_ray_make(ff_xyz origin, int axis, double sign, int ndim) {
    const ff_xyz x = ff_along_axis(axis, sign),
                 z = ff_along_axis(ndim == 2 ? 2 : (axis + 2) % 3, 1);
    const ff_ray ray = {origin, {x, ff_xyz_cross(z, x), z}, ndim};
    return ray;
}

FF_INLINE ff_xyz ff_to_ray_frame(const ff_ray *ray, ff_xyz at) {
    const ff_xyz gap = ff_xyz_minus(at, ray->origin),
                 v = {ff_xyz_dot(gap, ray->frame[0]), ff_xyz_dot(gap, ray->frame[1]),
                      ff_xyz_dot(gap, ray->frame[2])};
    return v;
}

/* a b - c d, with its exact sign and a small relative error. */
FF_INLINE double ff_difference_of_products(double a, double b, double c, double d) {
    const double left = a * b, right = c * d, gap = left - right;
    return fabs(gap) > 1e-3 * fabs(left) ? gap : gap + (fma(a, b, -left) - fma(c, d, -right));
}

/* Positive if the edge from a to b goes anticlockwise round the ray. A zero has the sign that it
 * would take if the ray moved a little along y, and far less along z. */
FF_INLINE double ff_edge_function(ff_xyz a, ff_xyz b) {
    const double area = ff_difference_of_products(a.y, b.z, a.z, b.y);
    return area != 0 ? area : copysign(0.0, a.z != b.z ? a.z - b.z : b.y - a.y);
}

/* 1 if the ray leaves through the face, -1 if it enters, and 0 if it misses. */
FF_INLINE int ff_ray_crossing(const ff_ray *ray, const ff_face *face) {
    const ff_xyz a = ff_to_ray_frame(ray, face->corner[0]),
                 b = ff_to_ray_frame(ray, face->corner[1]);
    if (ray->ndim == 2) {
        const int sign = (int)(b.y > 0) - (int)(a.y > 0);
        return sign * ff_difference_of_products(a.x, b.y, a.y, b.x) > 0 ? sign * face->orientation
                                                                        : 0;
    }
    const ff_xyz c = ff_to_ray_frame(ray, face->corner[2]);
    const double ab = ff_edge_function(a, b), bc = ff_edge_function(b, c),
                 ca = ff_edge_function(c, a), sign = copysign(1.0, ab);
    if (copysign(1.0, bc) != sign || copysign(1.0, ca) != sign) return 0;
    return sign * (bc * a.x + ca * b.x + ab * c.x) > 0 ? (int)sign * face->orientation : 0;
}

/* The slab test: for each child, a length that is not negative if the ray may hit its box. */
FF_INLINE void ff_ray_box_overlaps(const ff_bvh_node *node, const ff_ray *ray,
                                   double overlap[FF_BVH_WIDTH]) {
    const ff_xyz q = ray->origin, along = ray->frame[0];
    const double slack = 16 * DBL_EPSILON * (fabs(q.x) + fabs(q.y) + fabs(q.z)) + 1e-90;
    for (int b = 0; b < FF_BVH_WIDTH; b++) {
        double first = 0, last = INFINITY;
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            const ff_xyz axis = {node->axis[d][0][b], node->axis[d][1][b], node->axis[d][2][b]};
            const double at = ff_xyz_dot(q, axis),
                         inverse_direction = 1 / (ff_xyz_dot(along, axis) + 1e-200),
                         low = (node->low[d][b] - at - slack) * inverse_direction,
                         high = (node->high[d][b] - at + slack) * inverse_direction,
                         enters = low < high ? low : high, leaves = low < high ? high : low;
            first = enters > first ? enters : first;
            last = leaves < last ? leaves : last;
        }
        overlap[b] = last * (1 + 1e-9) - first;
    }
}

/* The stack of children that are still to be visited. */
typedef struct {
    int count;
    int32_t child[FF_BVH_STACK];
} ff_traversal;

FF_INLINE void ff_traversal_start(ff_traversal *traversal) {
    traversal->count = 1;
    traversal->child[0] = 0;
}

/* The next face whose box the ray hits, or -1 after the last. */
FF_INLINE int32_t ff_traversal_next(ff_traversal *traversal, const ff_bvh *bvh, const ff_ray *ray) {
    while (traversal->count > 0) {
        const int32_t next = traversal->child[--traversal->count];
        if (next < 0) return ~next;
        const ff_bvh_node *node = (const ff_bvh_node *)bvh->memory + next;
        double overlap[FF_BVH_WIDTH];
        ff_ray_box_overlaps(node, ray, overlap);
        for (int b = 0; b < FF_BVH_WIDTH; b++)
            if (overlap[b] >= 0 && node->child[b] != 0)
                traversal->child[traversal->count++] = node->child[b];
    }
    return -1;
}

#endif
