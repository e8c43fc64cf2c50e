/* Meshes: the search for one point's closest face, and its sign. */
#ifndef FF_KERNELS_MESH_CLOSEST_H
#define FF_KERNELS_MESH_CLOSEST_H

#include "winding.h"

typedef struct {
    double squared; /* distance */
    ff_xyz at;
    int32_t face, part;
} ff_closest;

/* Ties go to the smallest part and then the first face, so the order of the search is no matter. */
FF_INLINE void ff_offer(ff_closest *best, ff_xyz q, ff_xyz at, int32_t face, int32_t part) {
    const ff_closest offered = {ff_squared_gap(q, at), at, face, part};
    if (offered.squared > best->squared) return;
    const int larger = part / FF_EDGE - best->part / FF_EDGE;
    if (offered.squared < best->squared || larger < 0 || (larger == 0 && face < best->face))
        *best = offered;
}

FF_INLINE void ff_try_face(ff_closest *best, ff_xyz q, const ff_face *faces, int32_t number) {
    const ff_face *face = &faces[number];
    const double height = ff_xyz_dot(ff_xyz_minus(q, face->corner[0]), face->normal);
    if (!face->is_flat && height * height * (1 - 1e-9) > best->squared) return;
    bool is_inside = true;
    for (int k = 0; k < 3; k++) {
        const int next = k == 2 ? 0 : k + 1;
        const ff_xyz inwards =
            ff_xyz_cross(face->normal, ff_xyz_minus(face->corner[next], face->corner[k]));
        const ff_xyz gap = ff_xyz_minus(q, face->corner[k]);
        const double depth = ff_xyz_dot(gap, inwards); /* within its rounding is on the edge */
        if (!face->is_flat && depth > 0 &&
            depth * depth > 1e-28 * ff_xyz_dot(gap, gap) * ff_xyz_dot(inwards, inwards))
            continue;
        is_inside = false;
        /* Both faces of an edge take it the same way round, and so round alike. */
        const int from = face->vertex[k] < face->vertex[next] ? k : next, to = k + next - from;
        const ff_xyz a = face->corner[from], b = face->corner[to];
        const double along = ff_along_segment(q, a, b);
        ff_offer(best, q, along == 1 ? b : ff_xyz_add(a, along, ff_xyz_minus(b, a)), number,
                 along == 0   ? FF_CORNER + from
                 : along == 1 ? FF_CORNER + to
                              : FF_EDGE + k);
    }
    if (is_inside) ff_offer(best, q, ff_xyz_add(q, -height, face->normal), number, FF_INSIDE);
}

FF_INLINE void ff_box_distances(const ff_node *node, ff_xyz q, double squared[FF_BRANCHES]) {
    for (int b = 0; b < FF_BRANCHES; b++) {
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

/* Depth first, with the nearest child on top. Any face may be the guess, and a near one saves time.
 * If it finds none, the result's face is INT32_MAX. */
FF_INLINE ff_closest ff_find_closest(const ff_tree *tree, ff_xyz q, int32_t guess,
                                     bool skips_doubtful) {
    const ff_face *faces = ff_tree_faces(tree);
    ff_closest best = {INFINITY, q, INT32_MAX, FF_INSIDE};
    int32_t child[FF_STACK + 1];
    double bound[FF_STACK + 1];
    child[0] = 0;
    child[1] = ~guess;
    bound[0] = bound[1] = 0;
    for (int count = 2; count > 0;) {
        const int32_t next = child[--count];
        if (bound[count] > best.squared) continue;
        if (next < 0) {
            if (!skips_doubtful || !faces[~next].is_doubtful) ff_try_face(&best, q, faces, ~next);
            continue;
        }
        const ff_node *node = (const ff_node *)tree->memory + next;
        double squared[FF_BRANCHES];
        ff_box_distances(node, q, squared);
        for (int b = 0, first = count; b < FF_BRANCHES; b++) {
            if (squared[b] > best.squared || node->child[b] == 0) continue;
            int place = count++;
            for (; place > first && bound[place - 1] < squared[b]; place--) {
                bound[place] = bound[place - 1];
                child[place] = child[place - 1];
            }
            bound[place] = squared[b];
            child[place] = node->child[b];
        }
    }
    return best;
}

/* Negative behind the closest point, by Baerentzen and Aanaes' pseudonormals. It may be NaN. */
FF_INLINE double ff_side(const ff_tree *tree, ff_xyz q, const ff_closest *c) {
    const ff_face *face = &ff_tree_faces(tree)[c->face];
    const ff_xyz gap = ff_xyz_minus(q, c->at);
    if (face->is_doubtful) return NAN;
    return c->part == FF_INSIDE ? face->way * ff_xyz_dot(gap, face->normal)
                                : ff_xyz_dot(gap, ff_tree_pseudonormals(tree)[c->face].of[c->part]);
}

FF_INLINE int32_t ff_nearest_vertex(const ff_face *face, const ff_closest *c) {
    int32_t vertex = INT32_MAX;
    double least = INFINITY;
    for (int k = 0; k < 3; k++) {
        const bool is_corner = c->part == FF_INSIDE || c->part == FF_CORNER + k ||
                               c->part == FF_EDGE + k || c->part == FF_EDGE + (k + 2) % 3;
        const double squared = ff_squared_gap(c->at, face->corner[k]);
        if (!is_corner || squared > least || (squared == least && face->vertex[k] > vertex))
            continue;
        least = squared;
        vertex = face->vertex[k];
    }
    return vertex;
}

/* Returns the closest face, as a guess for the next point. */
FF_INLINE int32_t ff_mesh_point(const ff_mesh_job *job, int64_t number, int32_t guess) {
    const ff_points *points = &job->points;
    const ff_surface *surface = &job->surface;
    const ff_face *faces = ff_tree_faces(&surface->tree);
    const ff_xyz q = ff_point_at(points, number);
    double distance = NAN, side = NAN;
    int32_t vertex = -1;
    /* A degenerate face of a sheet has no side, so the sign then takes a second search. */
    FF_NO_UNROLL
    for (int round = 0; round < 2 && ff_xyz_is_finite(q); round++) {
        const ff_closest c = ff_find_closest(&surface->tree, q, guess, round == 1);
        if (c.face == INT32_MAX) break;
        if (round == 0) {
            distance = sqrt(c.squared);
            vertex = ff_nearest_vertex(&faces[guess = c.face], &c);
        }
        if (!job->is_signed || distance == 0) break;
        const bool is_sheet = faces[c.face].role == FF_ROLE_SHEET;
        side = ff_side(&surface->tree, q, &c);
        if (!is_sheet || !isnan(side)) break;
    }
    if (job->is_signed && distance > 0) {
        const bool asks_solids = isnan(side) || faces[guess].role == FF_ROLE_SHEET;
        if (side < 0 || (asks_solids && surface->has_solids && ff_is_wound_round(surface, q)))
            distance = -distance;
    }
    ff_points_put(points, FF_POINTS_DISTANCE, number, distance);
    if (points->array[FF_POINTS_FOUND].data)
        ff_store_bits(points->array[FF_POINTS_FOUND].data, points->bits[FF_POINTS_FOUND] / 8,
                      ff_points_offset(points, FF_POINTS_FOUND, number), (uint64_t)(int64_t)vertex);
    return guess;
}

#endif
