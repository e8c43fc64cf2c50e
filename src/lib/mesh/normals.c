/* Face normals, the pseudonormals of edges and vertices, and which of them give a reliable sign. */
#include "build.h"
#include "rays.h"

void ff_init_face(ff_face *face, int ndim) {
    const ff_xyz *c = face->corner,
                 normal = ff_xyz_add((ff_xyz){0, 0, 0}, ndim - 1, ff_face_vector_area(face, ndim));
    double longest = 0, farthest = 0;
    for (int k = 0; k < 3; k++) {
        longest = fmax(longest, ff_squared_gap(c[k], c[(k + 1) % 3]));
        farthest = fmax(farthest, ff_xyz_dot(c[k], c[k]));
    }
    const double area = ff_xyz_length(normal);
    face->has_no_interior = ndim == 2 || area <= 8 * DBL_EPSILON * longest;
    face->normal = ff_xyz_add(
        (ff_xyz){0, 0, 0}, (ndim == 2 ? area > 0 : !face->has_no_interior) ? 1 / area : 0, normal);
    /* The vertices may have been rounded to float32 or to text before they came here, which can
     * flip the normal of a sliver. */
    const double rounding = fmin(1e-4 + 8 * FLT_EPSILON * sqrt(farthest / longest), 1e-2);
    face->is_unreliable = area <= (ndim == 3 ? rounding * longest : 0);
    face->orientation = 1;
    face->role = FF_ROLE_SOLID;
}

/* Whether the winding number just in front of a face is 0. False if the ray budget is spent, which
 * is safe: queries near an unreliable face cast a ray of their own. */
static bool has_outside_in_front(ff_topology *t, int32_t face) {
    const ff_ray ray = ff_ray_from_face(t, face, 0, 1, false);
    int crossings = 0;
    ff_traversal traversal;
    ff_traversal_start(&traversal);
    for (int32_t f; (f = ff_traversal_next_in_budget(&traversal, t, &ray)) >= 0;)
        if (f != face && t->faces[f].role == FF_ROLE_SOLID)
            crossings += ff_ray_crossing(&ray, &t->faces[f]);
    return crossings == 0 && t->budget >= 0;
}

/* A buried face lies inside another solid. The winding number in front of a closed surface changes
 * only at self-intersections, so one ray decides for each connected region between them. */
static ff_status mark_buried_faces(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    ff_face *faces = t->faces;
    int32_t *region;
    FF_TRY(ff_union_find_make(&pool, &region, t->face_count));
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++) {
        const int32_t twin = ff_twin(t, half_edge);
        if (twin > half_edge && !faces[half_edge / 3].is_unreliable &&
            !faces[twin / 3].is_unreliable)
            ff_union_find_merge(region, half_edge / 3, twin / 3);
    }
    ff_reset_ray_budget(t);
    for (int32_t f = 0; f < t->face_count; f++) {
        if (faces[f].role != FF_ROLE_SOLID || faces[f].is_unreliable) continue;
        const int32_t root = ff_union_find_root(region, f);
        faces[f].is_unreliable =
            root == f ? !has_outside_in_front(t, f) : faces[root].is_unreliable;
    }
    return FF_OK;
}

/* The sign of a sheet can come only from its normals, so a sliver there is skipped only if it has a
 * reliable neighbour. */
static ff_status accept_isolated_slivers(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    bool *has_neighbour;
    FF_POOL_ARRAY(&pool, has_neighbour, t->face_count);
    for (int32_t half_edge = 0; half_edge < 3 * t->face_count; half_edge++)
        if (ff_twin(t, half_edge) >= 0 && !t->faces[ff_twin(t, half_edge) / 3].is_unreliable)
            has_neighbour[half_edge / 3] = true;
    for (int32_t f = 0; f < t->face_count; f++)
        if (t->faces[f].role == FF_ROLE_SHEET && !has_neighbour[f])
            t->faces[f].is_unreliable = !ff_face_has_normal(&t->faces[f]);
    return FF_OK;
}

FF_INLINE ff_xyz weighted_normal(const ff_face *face, double weight) {
    if (face->is_unreliable) weight = face->role == FF_ROLE_SHEET ? 0 : NAN;
    return ff_xyz_add((ff_xyz){0, 0, 0}, weight * face->orientation, face->normal);
}

static double angle_at(const ff_face *face, int k) {
    const ff_xyz a = ff_xyz_minus(face->corner[(k + 1) % 3], face->corner[k]),
                 b = ff_xyz_minus(face->corner[(k + 2) % 3], face->corner[k]);
    return atan2(ff_xyz_length(ff_xyz_cross(a, b)), ff_xyz_dot(a, b));
}

/* An edge takes the sum of its faces' normals, and a vertex their angle-weighted sum. */
static void set_pseudonormals(const ff_topology *t, int32_t f, const ff_xyz *vertex_normal) {
    ff_xyz *of = ((ff_pseudonormals *)ff_bvh_pseudonormals(t->bvh))[f].of;
    for (int k = 0; k < 3; k++) {
        of[FF_CORNER + k] = vertex_normal[t->vertex[3 * f + k]];
        of[FF_EDGE + k] = weighted_normal(&t->faces[f], 1);
        if (t->ndim == 2 || t->original[f] < 0) continue;
        const int32_t apex = t->vertex[3 * f + (k + 2) % 3];
        int32_t half_edge = 3 * t->original[f];
        if (t->original[f] == f) half_edge += k;
        while (t->vertex[ff_next_corner(ff_next_corner(half_edge))] != apex) half_edge++;
        if (ff_twin(t, half_edge) >= 0)
            of[FF_EDGE + k] = ff_xyz_add(of[FF_EDGE + k], 1,
                                         weighted_normal(&t->faces[ff_twin(t, half_edge) / 3], 1));
    }
}

/* A duplicate gives the same sign as its original. If the mesh is not closed, no face of a solid is
 * reliable. */
static void mark_remaining_faces(ff_topology *t, bool has_sheets) {
    for (int32_t f = 0; f < t->face_count; f++) {
        ff_face *face = &t->faces[f];
        if (t->original[f] < 0) {
            face->is_unreliable = true;
            if (has_sheets) face->role = FF_ROLE_SHEET;
        } else if (t->original[f] != f) {
            const ff_face *original = &t->faces[t->original[f]];
            face->is_unreliable = original->is_unreliable;
            face->orientation = (int8_t)(original->orientation * ff_duplicate_orientation(t, f));
            if (original->role == FF_ROLE_SHEET) face->role = FF_ROLE_SHEET;
        } else if (face->role != FF_ROLE_SHEET) {
            face->is_unreliable |= face->role == FF_ROLE_IGNORED || !t->is_closed;
        }
    }
}

ff_status ff_find_pseudonormals(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    ff_xyz *vertex_normal;
    FF_POOL_ARRAY(&pool, vertex_normal, t->vertex_count);
    if (t->is_closed) FF_TRY(mark_buried_faces(t));
    bool has_sheets = false;
    for (int32_t f = 0; f < t->face_count; f++) has_sheets |= t->faces[f].role == FF_ROLE_SHEET;
    if (has_sheets) FF_TRY(accept_isolated_slivers(t));
    mark_remaining_faces(t, has_sheets);
    for (int32_t c = 0; c < 3 * t->face_count; c++) {
        const ff_face *face = &t->faces[c / 3];
        if (t->edge[c] < 0) continue;
        vertex_normal[t->vertex[c]] =
            ff_xyz_add(vertex_normal[t->vertex[c]], 1,
                       weighted_normal(face, t->ndim == 3 ? angle_at(face, c % 3) : 1));
    }
    for (int32_t f = 0; f < t->face_count; f++) set_pseudonormals(t, f, vertex_normal);
    return FF_OK;
}
