/* Meshes: how the faces are joined, while a mesh is built.
 *
 * Number 3 f + k is both corner k of face f and its side k. A side is the edge from that corner to
 * the next, or in 2-D the corner itself. Corners at one position share a point, and sides with the
 * same points share a joint. A joint is free if it has one side, and a junction if more than two.
 */
#ifndef FF_LIB_MESH_TOPOLOGY_H
#define FF_LIB_MESH_TOPOLOGY_H

#include "kernels/mesh/ray.h"
#include "partition.h"

typedef struct {
    ff_context *ctx;
    const ff_bvh *bvh;
    ff_face *faces;
    int ndim;
    int32_t face_count, vertex_count, edge_count;
    int32_t *vertex;      /* of each corner */
    bool has_cracks;      /* some corners share a point though they are a little apart */
    int32_t *original;    /* of each face: the first with the same points, or -1 if two are alike */
    int32_t *edge;        /* of each side, or -1 if its face is not an original */
    ff_groups half_edges; /* of each joint */
    int32_t *
        imbalance; /* of each joint: the sum of its sides' directions, which is 0 if it is closed */
    double *area;  /* of each face, or its length in 2-D */
    int32_t *orientation_votes; /* of each original: how many more of its copies run its way than
                                   against */
    int32_t *shell;             /* of each face: a label for all that hang together */
    int32_t shell_count;
    bool is_closed; /* with no hole, crack or sheet, so that the crossings are marked */
    int64_t budget; /* of nodes and faces that this pass may still visit; negative once spent */
} ff_topology;

/* Faces that are not originals get no role. */
ff_status ff_find_topology(ff_topology *t, ff_pool *pool, const ff_mesh_data *data);

/* Along the normal, as the face was given. */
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

/* 1 or -1, as its face is now turned. An edge that leaves its lower point has 1, and so has a
 * start. */
static inline int ff_half_edge_direction(const ff_topology *t, int32_t half_edge) {
    const bool rises = t->ndim == 2 ? half_edge % 3 == 0
                                    : t->vertex[half_edge] < t->vertex[ff_next_corner(half_edge)];
    return (2 * rises - 1) * t->faces[half_edge / 3].orientation;
}

/* The other side of a joint that has two, or else -1. */
static inline int32_t ff_twin(const ff_topology *t, int32_t half_edge) {
    const int32_t edge = t->edge[half_edge];
    if (edge < 0 || ff_group_size(&t->half_edges, edge) != 2) return -1;
    const int32_t *pair = &t->half_edges.member[t->half_edges.start[edge]];
    return pair[0] + pair[1] - half_edge;
}

/* 1 if the corners of a face that has an original are in the same order as that one's, or else -1.
 */
int ff_duplicate_orientation(const ff_topology *t, int32_t face);

/* Sets `net` from the faces of solids, and returns whether those are closed. */
bool ff_update_imbalance(ff_topology *t);

/* The i-th of a sequence of points that spread evenly over a face. */
ff_xyz ff_sample_on_face(const ff_topology *t, int32_t face, int i);

/* From that point, to the front of the face as it is turned if `way` is 1, or to its back if -1.
 * With `is_offset` it starts just off the face, clear of any other that lies on it. */
ff_ray ff_ray_from_face(const ff_topology *t, int32_t face, int i, int sign, bool is_offset);

/* One ray may meet most of the faces, so each pass that casts many has a budget of n log n. */
void ff_reset_ray_budget(ff_topology *t);

/* As ff_traversal_next, but it also ends when the budget is spent. */
int32_t ff_traversal_next_in_budget(ff_traversal *traversal, ff_topology *t, const ff_ray *ray);

#endif
