/* The steps that build a mesh, in the order in which build.c runs them. */
#ifndef FF_LIB_MESH_BUILD_H
#define FF_LIB_MESH_BUILD_H

#include "topology.h"

/* Sets the normal from the corners. The face starts as part of a solid, and is unreliable if it is
 * a sliver. */
void ff_init_face(ff_face *face, int ndim);

int64_t ff_count_bvh_nodes(int64_t faces);

/* Sets the nodes and the bounding box, and sorts the faces into the order of the BVH's leaves. */
void ff_build_bvh(ff_bvh *bvh);

/* Orients neighbouring faces consistently, drops interior walls and dangling patches, and labels
 * the shells. */
ff_status ff_orient_patches(ff_topology *t);

/* Marks as unreliable each face that may intersect another, other than at a shared vertex or a
 * manifold edge. */
ff_status ff_mark_self_intersections(ff_topology *t);

/* Orients each shell so that its normals point out of the solid, and marks the sheets. */
ff_status ff_orient_shells(ff_topology *t, bool *has_solids);

/* Also makes the final decision on which faces are unreliable. */
ff_status ff_find_pseudonormals(ff_topology *t);

/* The list of caps is allocated from the pool. */
ff_status ff_find_caps(ff_topology *t, ff_pool *pool, ff_face **caps, int64_t *count);

void ff_find_far_fields(const ff_bvh *caps, int ndim);

#endif
