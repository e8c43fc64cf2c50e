#include "rays.h"

enum { VISITS_PER_LEVEL = 32, BASE_VISITS = 1 << 21 };

/* The R2 sequence, whose steps are powers of the plastic number, kept clear of the face's edges. */
ff_xyz ff_sample_on_face(const ff_topology *t, int32_t face, int i) {
    const ff_xyz *c = t->faces[face].corner;
    double u = fmod(0.31 + 0.7548776662 * i, 1),
           v = t->ndim == 3 ? fmod(0.37 + 0.5698402910 * i, 1) : 0;
    if (u + v > 1) u = 1 - u, v = 1 - v;
    return ff_xyz_add(ff_xyz_add(c[0], 0.01 + 0.97 * u, ff_xyz_minus(c[1], c[0])), 0.01 + 0.97 * v,
                      ff_xyz_minus(c[2], c[0]));
}

ff_ray ff_ray_from_face(const ff_topology *t, int32_t face, int i, int sign, bool is_offset) {
    const ff_face *f = &t->faces[face];
    const double n[3] = {f->normal.x, f->normal.y, f->normal.z};
    const int wider = fabs(n[1]) > fabs(n[0]), axis = fabs(n[2]) > fabs(n[wider]) ? 2 : wider;
    const double ahead = copysign(1, n[axis]) * sign * f->orientation,
                 offset =
                     is_offset ? 1e-4 * (t->ndim == 3 ? sqrt(t->area[face]) : t->area[face]) : 0;
    return ff_ray_make(
        ff_xyz_add(ff_sample_on_face(t, face, i), offset, ff_along_axis(axis, ahead)), axis, ahead,
        t->ndim);
}

void ff_reset_ray_budget(ff_topology *t) {
    t->budget =
        (int64_t)VISITS_PER_LEVEL * t->face_count * ilogb(t->face_count + 1.0) + BASE_VISITS;
}

int32_t ff_traversal_next_in_budget(ff_traversal *traversal, ff_topology *t, const ff_ray *ray) {
    const ff_bvh_node *nodes = t->bvh->memory;
    while (traversal->count > 0 && --t->budget >= 0) {
        const int32_t next = traversal->child[--traversal->count];
        if (next < 0) return ~next;
        double overlap[FF_BVH_WIDTH];
        ff_ray_box_overlaps(&nodes[next], ray, overlap);
        for (int b = 0; b < FF_BVH_WIDTH && nodes[next].child[b] != 0; b++)
            if (overlap[b] >= 0) traversal->child[traversal->count++] = nodes[next].child[b];
    }
    return -1;
}
