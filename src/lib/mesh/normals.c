/* Meshes: the normal of each face, edge and corner, and whether it tells the sign. */
#include "build.h"

void ff_set_normal(ff_face *face, int ndim) {
    const ff_xyz *c = face->corner,
                 normal = ff_xyz_add((ff_xyz){0, 0, 0}, ndim - 1, ff_face_area(face, ndim));
    double longest = 0, reach = 0;
    for (int k = 0; k < 3; k++) {
        longest = fmax(longest, ff_squared_gap(c[k], c[(k + 1) % 3]));
        reach = fmax(reach, ff_xyz_dot(c[k], c[k]));
    }
    const double area = ff_xyz_length(normal);
    face->is_flat = ndim == 2 || area <= 8 * DBL_EPSILON * longest;
    face->normal = ff_xyz_add((ff_xyz){0, 0, 0},
                              (ndim == 2 ? area > 0 : !face->is_flat) ? 1 / area : 0, normal);
    /* Whatever their type now, the corners may have been through float32, or a text file. That may
     * have folded a sliver over, and turned its normal. */
    const double rounding = fmin(1e-4 + 8 * FLT_EPSILON * sqrt(reach / longest), 1e-2);
    face->is_doubtful = area <= (ndim == 3 ? rounding * longest : 0);
    face->way = 1;
    face->role = FF_ROLE_SOLID;
}

/* False if the budget is spent: a doubt only costs the points near the face a ray. */
static bool has_outside_in_front(ff_topology *t, int32_t face) {
    const ff_ray ray = ff_ray_off(t, face, 0, 1, false);
    int crossings = 0;
    ff_walk walk;
    ff_walk_start(&walk);
    for (int32_t f; (f = ff_walk_on_budget(&walk, t, &ray)) >= 0;)
        if (f != face && t->faces[f].role == FF_ROLE_SOLID)
            crossings += ff_crossing(&ray, &t->faces[f]);
    return crossings == 0 && t->budget >= 0;
}

/* The winding number in front of a closed surface changes only where that is crossed. So one ray
 * tells, for a whole region between crossings, whether it is buried. */
static ff_status doubt_buried_faces(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    ff_face *faces = t->faces;
    int32_t *region;
    FF_TRY(ff_make_sets(&pool, &region, t->count));
    for (int32_t side = 0; side < 3 * t->count; side++) {
        const int32_t twin = ff_twin(t, side);
        if (twin > side && !faces[side / 3].is_doubtful && !faces[twin / 3].is_doubtful)
            ff_unite(region, side / 3, twin / 3);
    }
    ff_renew_budget(t);
    for (int32_t f = 0; f < t->count; f++) {
        if (faces[f].role != FF_ROLE_SOLID || faces[f].is_doubtful) continue;
        const int32_t root = ff_root(region, f);
        faces[f].is_doubtful = root == f ? !has_outside_in_front(t, f) : faces[root].is_doubtful;
    }
    return FF_OK;
}

/* A sheet has only its normals, so a sliver there is passed over only for a sound neighbour. */
static ff_status trust_lone_slivers(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    bool *has_neighbour;
    FF_TAKE(&pool, has_neighbour, t->count);
    for (int32_t side = 0; side < 3 * t->count; side++)
        if (ff_twin(t, side) >= 0 && !t->faces[ff_twin(t, side) / 3].is_doubtful)
            has_neighbour[side / 3] = true;
    for (int32_t f = 0; f < t->count; f++)
        if (t->faces[f].role == FF_ROLE_SHEET && !has_neighbour[f])
            t->faces[f].is_doubtful = !ff_face_is_proper(&t->faces[f]);
    return FF_OK;
}

FF_INLINE ff_xyz weighted_normal(const ff_face *face, double weight) {
    if (face->is_doubtful) weight = face->role == FF_ROLE_SHEET ? 0 : NAN;
    return ff_xyz_add((ff_xyz){0, 0, 0}, weight * face->way, face->normal);
}

static double angle_at(const ff_face *face, int k) {
    const ff_xyz a = ff_xyz_minus(face->corner[(k + 1) % 3], face->corner[k]),
                 b = ff_xyz_minus(face->corner[(k + 2) % 3], face->corner[k]);
    return atan2(ff_xyz_length(ff_xyz_cross(a, b)), ff_xyz_dot(a, b));
}

/* An edge takes the sum of its faces' normals, and a corner their sum by angle. */
static void set_pseudonormals(const ff_topology *t, int32_t f, const ff_xyz *at_point) {
    ff_xyz *of = ((ff_pseudonormals *)ff_tree_pseudonormals(t->tree))[f].of;
    for (int k = 0; k < 3; k++) {
        of[FF_CORNER + k] = at_point[t->point[3 * f + k]];
        of[FF_EDGE + k] = weighted_normal(&t->faces[f], 1);
        if (t->ndim == 2 || t->original[f] < 0) continue;
        const int32_t apex = t->point[3 * f + (k + 2) % 3];
        int32_t side = 3 * t->original[f];
        if (t->original[f] == f) side += k;
        while (t->point[ff_next_corner(ff_next_corner(side))] != apex) side++;
        if (ff_twin(t, side) >= 0)
            of[FF_EDGE + k] =
                ff_xyz_add(of[FF_EDGE + k], 1, weighted_normal(&t->faces[ff_twin(t, side) / 3], 1));
    }
}

/* A repeat tells the same sign as its original. No normal of a solid does if the mesh is open. */
static void settle_the_rest(ff_topology *t, bool has_sheets) {
    for (int32_t f = 0; f < t->count; f++) {
        ff_face *face = &t->faces[f];
        if (t->original[f] < 0) {
            face->is_doubtful = true;
            if (has_sheets) face->role = FF_ROLE_SHEET;
        } else if (t->original[f] != f) {
            const ff_face *original = &t->faces[t->original[f]];
            face->is_doubtful = original->is_doubtful;
            face->way = (int8_t)(original->way * ff_order_of_copy(t, f));
            if (original->role == FF_ROLE_SHEET) face->role = FF_ROLE_SHEET;
        } else if (face->role != FF_ROLE_SHEET) {
            face->is_doubtful |= face->role == FF_ROLE_NONE || !t->is_closed;
        }
    }
}

ff_status ff_find_pseudonormals(ff_topology *t) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = t->ctx};
    ff_xyz *at_point;
    FF_TAKE(&pool, at_point, t->points);
    if (t->is_closed) FF_TRY(doubt_buried_faces(t));
    bool has_sheets = false;
    for (int32_t f = 0; f < t->count; f++) has_sheets |= t->faces[f].role == FF_ROLE_SHEET;
    if (has_sheets) FF_TRY(trust_lone_slivers(t));
    settle_the_rest(t, has_sheets);
    for (int32_t c = 0; c < 3 * t->count; c++) {
        const ff_face *face = &t->faces[c / 3];
        if (t->joint[c] < 0) continue;
        at_point[t->point[c]] =
            ff_xyz_add(at_point[t->point[c]], 1,
                       weighted_normal(face, t->ndim == 3 ? angle_at(face, c % 3) : 1));
    }
    for (int32_t f = 0; f < t->count; f++) set_pseudonormals(t, f, at_point);
    return FF_OK;
}
