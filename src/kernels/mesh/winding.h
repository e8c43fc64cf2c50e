/* The generalised winding number of Jacobson, Kavan and Sorkine-Hornung.
 *
 * The solids and their caps together form a closed surface, whose winding number is the signed
 * count of a ray's crossings. The caps' own winding number is then subtracted, and only that needs
 * a far-field approximation. */
#ifndef FF_KERNELS_MESH_WINDING_H
#define FF_KERNELS_MESH_WINDING_H

#include "ray.h"

/* The winding number of one face: its solid angle over 4 pi, after Van Oosterom and Strackee, or in
 * 2-D its angle over 2 pi. */
FF_INLINE double ff_face_winding(const ff_face *face, ff_xyz q, int ndim) {
    const ff_xyz a = ff_xyz_minus(face->corner[0], q), b = ff_xyz_minus(face->corner[1], q),
                 c = ff_xyz_minus(face->corner[2], q), cross = ff_xyz_cross(a, b);
    double sine = cross.z, cosine = ff_xyz_dot(a, b);
    if (ndim == 3) {
        const double la = ff_xyz_length(a), lb = ff_xyz_length(b), lc = ff_xyz_length(c);
        sine = ff_xyz_dot(cross, c);
        cosine = (la * lb + cosine) * lc + ff_xyz_dot(b, c) * la + ff_xyz_dot(c, a) * lb;
    }
    return face->orientation * atan2(sine, cosine) / (2 * M_PI);
}

/* The stereographic projection of v from the ray's direction, in homogeneous coordinates: the
 * projected point is (y, z) / x. */
FF_INLINE ff_xyz ff_stereographic(ff_xyz v) {
    const double across = v.y * v.y + v.z * v.z, length = ff_xyz_length(v);
    const ff_xyz projected = {v.x > 0 ? across / (length + v.x) : length - v.x,
                              v.x > 0 && across == 0 ? -1 : v.y, v.z};
    return projected;
}

/* A cap's remainder is its ray crossing minus its winding number. Both jump at the cap, and would
 * round differently there, so the difference is computed directly, as a sum over the cap's edges
 * (its ends in 2-D). */
FF_INLINE double ff_cap_remainder(const ff_face *cap, const ff_ray *ray) {
    double angle = 0;
    FF_NO_UNROLL
    for (int k = 0; k < ray->ndim; k++) {
        const ff_xyz a = ff_to_ray_frame(ray, cap->corner[k]),
                     b = ff_to_ray_frame(ray, cap->corner[k == 2 ? 0 : k + 1]);
        double sine = a.y == 0 ? 0 : -a.y, cosine = -a.x;
        if (ray->ndim == 3) {
            if (a.y == b.y && a.z == b.z) continue;
            sine = ff_edge_function(a, b);
            cosine = ff_xyz_dot(ff_stereographic(a), ff_stereographic(b));
        }
        angle += (ray->ndim == 2 && k == 1 ? -1 : 1) * atan2(sine, cosine);
    }
    return angle / (2 * M_PI);
}

typedef struct {
    double value, error; /* the error is a strict bound */
} ff_winding_estimate;

/* The kernel is n . r / (2 pi |r|^2), or n . r / (4 pi |r|^3). Its second derivative, which bounds
 * the error, is at most 2 / (2 pi |r|^3), or 6 / (4 pi |r|^4). */
FF_INLINE ff_winding_estimate ff_far_winding(const ff_far_field *field, ff_xyz q, int ndim) {
    const ff_xyz gap = ff_xyz_minus(field->centre, q), *m = field->quadrupole,
                 product = {ff_xyz_dot(m[0], gap), ff_xyz_dot(m[1], gap), ff_xyz_dot(m[2], gap)};
    const double far = ff_xyz_length(gap), near = far - field->radius, inverse = 1 / (far * far),
                 terms = ff_xyz_dot(gap, field->dipole) + m[0].x + m[1].y + m[2].z -
                         ndim * ff_xyz_dot(gap, product) * inverse;
    const ff_winding_estimate winding = {
        terms * inverse * (ndim == 3 ? far * inverse / 2 : 1) * (0.5 / M_PI),
        near > 0 ? field->second_moment /
                       (2 * M_PI * near * near * near * (ndim == 3 ? near * (2.0 / 3) : 1))
                 : INFINITY};
    return winding;
}

/* The sum of all the caps' remainders. A subtree that the ray misses is replaced by its far field,
 * if the error of that is below the tolerance. */
FF_INLINE ff_winding_estimate ff_caps_remainder(const ff_bvh *caps, const ff_ray *ray,
                                                double tolerance, ff_traversal *traversal) {
    ff_winding_estimate sum = {0, 0};
    for (ff_traversal_start(traversal); traversal->count > 0;) {
        const int32_t next = traversal->child[--traversal->count];
        if (next < 0) {
            sum.value += ff_cap_remainder(&ff_bvh_faces(caps)[~next], ray);
            continue;
        }
        const ff_bvh_node *node = (const ff_bvh_node *)caps->memory + next;
        double overlap[FF_BVH_WIDTH];
        ff_ray_box_overlaps(node, ray, overlap);
        FF_NO_UNROLL
        for (int b = 0; b < FF_BVH_WIDTH && node->child[b] != 0; b++) {
            const ff_winding_estimate far = ff_far_winding(
                &ff_bvh_far_fields(caps)[(int64_t)next * FF_BVH_WIDTH + b], ray->origin, ray->ndim);
            if (overlap[b] < 0 && far.error < tolerance) {
                sum.value -= far.value;
                sum.error += far.error;
            } else if (overlap[b] < 0 && node->child[b] < 0) {
                sum.value -=
                    ff_face_winding(&ff_bvh_faces(caps)[~node->child[b]], ray->origin, ray->ndim);
            } else {
                traversal->child[traversal->count++] = node->child[b];
            }
        }
    }
    return sum;
}

/* Whether the winding number exceeds 1/2 in magnitude. The ray takes the shortest way out of the
 * bounding box, and the tolerance is tightened until the error cannot change the answer. */
FF_RARE bool ff_is_inside_by_winding(const ff_mesh_data *data, ff_xyz q) {
    double shortest = INFINITY;
    int side = 0;
    for (int s = 0; s < 2 * data->ndim; s++) {
        const double at = s < 2   ? q.x
                          : s < 4 ? q.y
                                  : q.z,
                     length = (s % 2 ? 1 : -1) * (data->bvh.box[s % 2][s / 2] - at);
        if (length < shortest) shortest = length, side = s;
    }
    if (shortest <= 0 && data->caps.faces == 0) return false;
    const ff_ray ray = ff_ray_make(q, side / 2, side % 2 ? 1 : -1, data->ndim);
    const ff_face *faces = ff_bvh_faces(&data->bvh);
    int crossings = 0;
    ff_traversal traversal;
    ff_traversal_start(&traversal);
    for (int32_t f; (f = ff_traversal_next(&traversal, &data->bvh, &ray)) >= 0;)
        if (faces[f].role == FF_ROLE_SOLID) crossings += ff_ray_crossing(&ray, &faces[f]);
    if (data->caps.faces == 0) return crossings != 0;
    for (double tolerance = 0.03;;) {
        const ff_winding_estimate rest =
            ff_caps_remainder(&data->caps, &ray, tolerance, &traversal);
        const double margin = fabs(crossings + rest.value) - 0.5;
        if (!(fabs(margin) < rest.error) || tolerance == 0) return margin > 0;
        /* The total error scales roughly with the square root of the tolerance. */
        const double wanted = fabs(margin) / rest.error;
        tolerance *= tolerance > 1e-12 ? fmax(wanted * wanted / 2, 1e-2) : 0;
    }
}

#endif
