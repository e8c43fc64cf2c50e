/* Meshes: a patch is all the faces that joints of two sides connect. */
#ifndef FF_LIB_MESH_PATCHES_H
#define FF_LIB_MESH_PATCHES_H

#include "build.h"

typedef struct {
    int32_t begin, end; /* in the order of faces */
    int32_t largest;    /* face */
    double area;
    double boundary_length, non_manifold_length; /* of its rim; in 2-D they count its ends */
    bool stays_dropped;                          /* it stays dropped */
} ff_patch;

typedef struct {
    ff_topology *t;
    ff_patch *patches;
    int32_t count, *order;
    int32_t *deferred; /* a stack of sides whose faces wait to join a patch */
    int32_t *
        patch_imbalance; /* of each joint: zeros, except while one patch's sides are summed there */
} ff_patch_set;

#define FF_EACH_FACE(f, set, p) \
    for (const int32_t *f = (set)->order + (p)->begin; f < (set)->order + (p)->end; f++)

static inline bool ff_is_non_manifold(const ff_topology *t, int32_t half_edge) {
    return t->edge[half_edge] >= 0 && ff_group_size(&t->half_edges, t->edge[half_edge]) > 2;
}

/* Drops and turns patches, and labels the shells. It reorders the patches. */
ff_status ff_resolve_non_manifold_edges(ff_patch_set *set);

#endif
