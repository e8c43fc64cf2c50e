/* Meshes: from a list of faces to what a query reads, in the order of the steps. */
#ifndef FF_LIB_MESH_BUILD_H
#define FF_LIB_MESH_BUILD_H

#include "topology.h"

/* Also makes it a solid's face, which is doubtful if it is a sliver. */
void ff_init_face(ff_face *face, int ndim);

int64_t ff_count_bvh_nodes(int64_t faces);

/* Sets the nodes and the box, and puts the faces in the order of the leaves. */
void ff_build_bvh(ff_bvh *bvh);

/* Turns faces to agree with their neighbours, drops inner walls and flaps, and finds the shells. */
ff_status ff_orient_patches(ff_topology *t);

/* Makes doubtful each face that may touch another, except where they are joined. */
ff_status ff_mark_self_intersections(ff_topology *t);

/* Turns each shell to face out of the solid, and marks the sheets. */
ff_status ff_orient_shells(ff_topology *t, bool *has_solids);

/* Also settles which faces are doubtful. */
ff_status ff_find_pseudonormals(ff_topology *t);

ff_status ff_find_caps(ff_topology *t, ff_pool *pool, ff_face **caps, int64_t *count);

void ff_find_far_fields(const ff_bvh *caps, int ndim);

#endif
