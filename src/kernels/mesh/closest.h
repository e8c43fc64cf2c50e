/* The signed distance from one point to a mesh: a closest-point query on the BVH, and then the sign
 * from a pseudonormal or from the winding number. */
#ifndef FF_KERNELS_MESH_CLOSEST_H
#define FF_KERNELS_MESH_CLOSEST_H

#include "winding.h"

typedef struct {
    double squared; /* distance */
    ff_xyz at;
    int32_t face, feature;
} ff_closest;

/* Ties go to the feature of lowest dimension and then to the lowest face, so the result does not
 * depend on the order of traversal. */
FF_INLINE void ff_keep_closer(ff_closest *best, ff_xyz q, ff_xyz at, int32_t face,
                              int32_t feature) {
    const ff_closest candidate = {ff_squared_gap(q, at), at, face, feature};
    if (candidate.squared > best->squared) return;
    const int larger = feature / FF_EDGE - best->feature / FF_EDGE;
    if (candidate.squared < best->squared || larger < 0 || (larger == 0 && face < best->face))
        *best = candidate;
}

FF_INLINE void ff_update_closest(ff_closest *best, ff_xyz q, const ff_face *faces, int32_t number) {
    const ff_face *face = &faces[number];
    const double height = ff_xyz_dot(ff_xyz_minus(q, face->corner[0]), face->normal);
    if (!face->has_no_interior && height * height * (1 - 1e-9) > best->squared) return;
    bool is_inside = true;
    for (int k = 0; k < 3; k++) {
        const int next = k == 2 ? 0 : k + 1;
        const ff_xyz inwards =
            ff_xyz_cross(face->normal, ff_xyz_minus(face->corner[next], face->corner[k]));
        const ff_xyz gap = ff_xyz_minus(q, face->corner[k]);
        /* A projection that is within rounding of an edge counts as on that edge. */
        const double depth = ff_xyz_dot(gap, inwards);
        if (!face->has_no_interior && depth > 0 &&
            depth * depth > 1e-28 * ff_xyz_dot(gap, gap) * ff_xyz_dot(inwards, inwards))
            continue;
        is_inside = false;
        /* Both faces of an edge order its ends by index, so they get the same rounding. */
        const int from = face->vertex[k] < face->vertex[next] ? k : next, to = k + next - from;
        const ff_xyz a = face->corner[from], b = face->corner[to];
        const double along = ff_along_segment(q, a, b);
        ff_keep_closer(best, q, along == 1 ? b : ff_xyz_add(a, along, ff_xyz_minus(b, a)), number,
                       along == 0   ? FF_CORNER + from
                       : along == 1 ? FF_CORNER + to
                                    : FF_EDGE + k);
    }
    if (is_inside)
        ff_keep_closer(best, q, ff_xyz_add(q, -height, face->normal), number, FF_INTERIOR);
}

/* A lower bound on the squared distance to each child's box. */
FF_INLINE void ff_box_distances(const ff_bvh_node *node, ff_xyz q, double squared[FF_BVH_WIDTH]) {
    for (int b = 0; b < FF_BVH_WIDTH; b++) {
        double sum = 0;
        FF_UNROLL
        for (int d = 0; d < 3; d++) {
            const ff_xyz axis = {node->axis[d][0][b], node->axis[d][1][b], node->axis[d][2][b]};
            const double at = ff_xyz_dot(q, axis),
                         above_low = node->low[d][b] > at ? node->low[d][b] : at,
                         gap = at - (node->high[d][b] < above_low ? node->high[d][b] : above_low);
            sum += gap * gap;
        }
        squared[b] = sum * (1 - 1e-9); /* so that rounding hides no tie */
    }
}

/* A depth-first traversal that visits the nearest child first. `guess` is any face, and a near one
 * prunes more. If no face qualifies, the result's face is INT32_MAX. */
FF_INLINE ff_closest ff_find_closest(const ff_bvh *bvh, ff_xyz q, int32_t guess,
                                     bool skips_unreliable) {
    const ff_face *faces = ff_bvh_faces(bvh);
    ff_closest best = {INFINITY, q, INT32_MAX, FF_INTERIOR};
    int32_t child[FF_BVH_STACK + 1];
    double lower_bound[FF_BVH_STACK + 1];
    child[0] = 0;
    child[1] = ~guess;
    lower_bound[0] = lower_bound[1] = 0;
    for (int count = 2; count > 0;) {
        const int32_t next = child[--count];
        if (lower_bound[count] > best.squared) continue;
        if (next < 0) {
            if (!skips_unreliable || !faces[~next].is_unreliable)
                ff_update_closest(&best, q, faces, ~next);
            continue;
        }
        const ff_bvh_node *node = (const ff_bvh_node *)bvh->memory + next;
        double squared[FF_BVH_WIDTH];
        ff_box_distances(node, q, squared);
        for (int b = 0, first = count; b < FF_BVH_WIDTH; b++) {
            if (squared[b] > best.squared || node->child[b] == 0) continue;
            int slot = count++;
            for (; slot > first && lower_bound[slot - 1] < squared[b]; slot--) {
                lower_bound[slot] = lower_bound[slot - 1];
                child[slot] = child[slot - 1];
            }
            lower_bound[slot] = squared[b];
            child[slot] = node->child[b];
        }
    }
    return best;
}

/* Negative if q is behind the closest point, by the pseudonormal test of Baerentzen and Aanaes. NaN
 * if the normal is unreliable. */
FF_INLINE double ff_pseudonormal_sign(const ff_bvh *bvh, ff_xyz q, const ff_closest *c) {
    const ff_face *face = &ff_bvh_faces(bvh)[c->face];
    const ff_xyz gap = ff_xyz_minus(q, c->at);
    if (face->is_unreliable) return NAN;
    return c->feature == FF_INTERIOR
               ? face->orientation * ff_xyz_dot(gap, face->normal)
               : ff_xyz_dot(gap, ff_bvh_pseudonormals(bvh)[c->face].of[c->feature]);
}

/* The corner of the closest feature that is nearest to the closest point; the lowest on ties. */
FF_INLINE int32_t ff_nearest_vertex(const ff_face *face, const ff_closest *c) {
    int32_t vertex = INT32_MAX;
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        const bool is_corner = c->feature == FF_INTERIOR || c->feature == FF_CORNER + k ||
                               c->feature == FF_EDGE + k || c->feature == FF_EDGE + (k + 2) % 3;
        const double squared = ff_squared_gap(c->at, face->corner[k]);
        if (!is_corner || squared > least || (squared == least && face->vertex[k] > vertex))
            continue;
        least = squared;
        vertex = face->vertex[k];
    }
    return vertex;
}

/* Writes the results for one point. Returns its closest face, as a guess for the next point. */
FF_INLINE int32_t ff_mesh_point(const ff_mesh_job *job, int64_t number, int32_t guess) {
    const ff_points *points = &job->points;
    const ff_mesh_data *data = &job->data;
    const ff_face *faces = ff_bvh_faces(&data->bvh);
    const ff_xyz q = ff_point_at(points, number);
    double distance = NAN, side = NAN;
    int32_t vertex = -1;
    /* If the closest face is an unreliable one of a sheet, a second pass takes the sign from the
     * closest reliable face. */
    FF_NO_UNROLL
    for (int pass = 0; pass < 2 && ff_xyz_is_finite(q); pass++) {
        const ff_closest c = ff_find_closest(&data->bvh, q, guess, pass == 1);
        if (c.face == INT32_MAX) break;
        if (pass == 0) {
            distance = sqrt(c.squared);
            vertex = ff_nearest_vertex(&faces[guess = c.face], &c);
        }
        if (!job->is_signed || distance == 0) break;
        const bool is_sheet = faces[c.face].role == FF_ROLE_SHEET;
        side = ff_pseudonormal_sign(&data->bvh, q, &c);
        if (!is_sheet || !isnan(side)) break;
    }
    if (job->is_signed && distance > 0) {
        const bool needs_winding = isnan(side) || faces[guess].role == FF_ROLE_SHEET;
        if (side < 0 || (needs_winding && data->has_solids && ff_is_inside_by_winding(data, q)))
            distance = -distance;
    }
    ff_points_put(points, FF_POINTS_DISTANCE, number, distance);
    if (points->array[FF_POINTS_FOUND].data)
        ff_store_bits(points->array[FF_POINTS_FOUND].data, points->bits[FF_POINTS_FOUND] / 8,
                      ff_points_offset(points, FF_POINTS_FOUND, number), (uint64_t)(int64_t)vertex);
    return guess;
}

#endif
