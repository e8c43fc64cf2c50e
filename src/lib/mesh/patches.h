/* Meshes: a patch is all the faces that joints of two sides connect. */
#ifndef FF_LIB_MESH_PATCHES_H
#define FF_LIB_MESH_PATCHES_H

#include "build.h"

typedef struct {
    int32_t begin, end; /* in the order of faces */
    int32_t largest;    /* face */
    double area;
    double free_length, junction_length; /* of its rim; in 2-D they count its ends */
    bool is_spare;                       /* it stays dropped */
} ff_patch;

typedef struct {
    ff_topology *t;
    ff_patch *patches;
    int32_t count, *order;
    int32_t *later; /* a stack of sides whose faces wait to join a patch */
    int32_t *own;   /* of each joint: zeros, except while one patch's sides are summed there */
} ff_patchwork;

#define FF_EACH_FACE(f, w, p) \
    for (const int32_t *f = (w)->order + (p)->begin; f < (w)->order + (p)->end; f++)

static inline bool ff_is_junction(const ff_topology *t, int32_t side) {
    return t->joint[side] >= 0 && ff_group_size(&t->sides, t->joint[side]) > 2;
}

/* Drops and turns patches, and labels the shells. It reorders the patches. */
ff_status ff_close_junctions(ff_patchwork *w);

#endif
