/* Meshes: from a list of faces to what a query reads. */
#ifndef FF_LIB_MESH_BUILD_H
#define FF_LIB_MESH_BUILD_H

#include "fail.h"
#include "kernels/mesh_dispatch.h"

int64_t ff_count_nodes(int64_t faces);

/* Also puts the faces in the order of the leaves. */
void ff_build_tree(ff_node *nodes, ff_face *faces, int64_t count);

/* Sets the faces' normals too. `epsilon` is the precision of their corners. */
ff_status ff_find_outwards(ff_outwards *outwards, ff_face *faces, int64_t count, int ndim,
                           double epsilon);

#endif
