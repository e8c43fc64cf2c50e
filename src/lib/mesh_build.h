/* Meshes: from a list of faces to what a query reads. */
#ifndef FF_LIB_MESH_BUILD_H
#define FF_LIB_MESH_BUILD_H

#include "context.h"
#include "kernels/mesh_dispatch.h"

void ff_set_normal(ff_face *face, int ndim);

int64_t ff_count_nodes(int64_t faces);

/* Sets the nodes and the box, and puts the faces in the order of the leaves. */
void ff_build_tree(ff_tree *tree);

/* Also marks the faces that are repeats. */
ff_status ff_find_outwards(ff_context *ctx, ff_outwards *outwards, ff_face *faces, int64_t count,
                           int ndim);

#endif
