/* The half-edge connectivity of a mesh, which is needed only while it is built.
 *
 * Index 3 f + k names both corner k of face f and the half-edge from that corner to the next.
 * Corners at the same position are welded into one vertex, and half-edges between the same vertices
 * share an edge. An edge's degree is its number of half-edges: 1 for a boundary edge, 2 for a
 * manifold edge, and more for a non-manifold edge. In 2-D, the ends of the segments play the part
 * of half-edges, and the vertices that of edges.
 *
 * An original is the first of a set of duplicate faces, and stands for them all. A shell is a
 * connected component of the mesh, except that closed components that merely touch stay
 * separate. */
#ifndef FF_LIB_MESH_TOPOLOGY_H
#define FF_LIB_MESH_TOPOLOGY_H

#include "kernels/dispatch/mesh_dispatch.h"
#include "partition.h"

typedef struct {
    ff_context *ctx;
    const ff_bvh *bvh;
    ff_face *faces;
    int ndim;
    int32_t face_count, vertex_count, edge_count;
    int32_t *vertex;            /* per corner */
    bool has_cracks;            /* some welded corners are slightly apart */
    int32_t *original;          /* per face: the first with the same vertices, or -1 if collapsed */
    int32_t *edge;              /* per half-edge, or -1 if its face is not an original */
    ff_groups half_edges;       /* per edge */
    int32_t *imbalance;         /* per edge: the sum of its half-edges' directions; 0 if closed */
    double *area;               /* per face; its length in 2-D */
    int32_t *orientation_votes; /* per original: copies oriented like it, minus the others */
    int32_t *shell;             /* per face */
    int32_t shell_count;
    bool is_closed; /* no hole, crack or sheet; self-intersections are then marked */
    int64_t budget; /* BVH visits left for this step's rays; negative once spent */
} ff_topology;

/* Duplicate and collapsed faces get FF_ROLE_IGNORED. */
ff_status ff_find_topology(ff_topology *t, ff_pool *pool, const ff_mesh_data *data);

/* The area times the normal, for the face's input orientation. */
static inline ff_xyz ff_face_vector_area(const ff_face *face, int ndim) {
    const ff_xyz *c = face->corner;
    return ff_xyz_cross(ff_xyz_minus(c[1], c[0]),
                        ndim == 3 ? ff_xyz_add((ff_xyz){0, 0, 0}, 0.5, ff_xyz_minus(c[2], c[0]))
                                  : (ff_xyz){0, 0, 1});
}

static inline int32_t ff_next_corner(int32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static inline ff_xyz ff_corner_at(const ff_topology *t, int32_t corner) {
    return t->faces[corner / 3].corner[corner % 3];
}

/* 1 if the half-edge leaves the lower of its vertices (in 2-D, starts its segment), or else -1, for
 * its face's current orientation. */
static inline int ff_half_edge_direction(const ff_topology *t, int32_t half_edge) {
    const bool rises = t->ndim == 2 ? half_edge % 3 == 0
                                    : t->vertex[half_edge] < t->vertex[ff_next_corner(half_edge)];
    return (2 * rises - 1) * t->faces[half_edge / 3].orientation;
}

/* The opposite half-edge of a manifold edge, or else -1. */
static inline int32_t ff_twin(const ff_topology *t, int32_t half_edge) {
    const int32_t edge = t->edge[half_edge];
    if (edge < 0 || ff_group_size(&t->half_edges, edge) != 2) return -1;
    const int32_t *pair = &t->half_edges.member[t->half_edges.start[edge]];
    return pair[0] + pair[1] - half_edge;
}

/* 1 if a face has the same input orientation as its original, or else -1. It must have an
 * original. */
int ff_duplicate_orientation(const ff_topology *t, int32_t face);

/* Recomputes `imbalance` from the faces of solids, and returns whether it is 0 everywhere. */
bool ff_update_imbalance(ff_topology *t);

#endif
