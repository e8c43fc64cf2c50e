/* A manifold patch is a set of faces that are connected across manifold edges. */
#ifndef FF_LIB_MESH_PATCHES_H
#define FF_LIB_MESH_PATCHES_H

#include "build.h"

typedef struct {
    int32_t begin, end; /* its range in the set's `order` */
    int32_t largest;    /* its face of largest area */
    double area;
    double boundary_length, non_manifold_length; /* of such edges; counts in 2-D */
    bool stays_dropped;
} ff_patch;

typedef struct {
    ff_topology *t;
    ff_patch *patches;
    int32_t count, *order;
    int32_t *deferred;        /* a stack of half-edges whose faces have yet to join a patch */
    int32_t *patch_imbalance; /* per edge: 0, except while one patch is summed */
} ff_patch_set;

#define FF_EACH_FACE(f, set, p) \
    for (const int32_t *f = (set)->order + (p)->begin; f < (set)->order + (p)->end; f++)

static inline bool ff_is_non_manifold(const ff_topology *t, int32_t half_edge) {
    return t->edge[half_edge] >= 0 && ff_group_size(&t->half_edges, t->edge[half_edge]) > 2;
}

/* Drops and flips patches, and labels the shells. It reorders the patches. */
ff_status ff_resolve_non_manifold_edges(ff_patch_set *set);

#endif
