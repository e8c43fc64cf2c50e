/* The mesh object, and the functions behind ff_mesh_create. */
#ifndef FF_LIB_MESH_MESH_H
#define FF_LIB_MESH_MESH_H

#include <pthread.h>

#include "kernels/dispatch/mesh_dispatch.h"
#include "lib/core/array.h"

struct ff_mesh {
    ff_mesh_data data; /* both BVHs are in one block, with the caps' last */
    size_t bvh_bytes, bytes;
    pthread_mutex_t lock; /* guards `copies` */
    struct device_copy *copies;
};

/* Points both BVHs into a block of memory: the mesh's own, or a GPU's copy of it. */
static inline void ff_mesh_set_base(ff_mesh_data *data, const void *memory, size_t bvh_bytes) {
    data->bvh.memory = memory;
    data->caps.memory = (const char *)memory + bvh_bytes;
}

/* Checks the shapes, types and devices of the arrays. */
ff_status ff_mesh_check(const ff_array *vertices, const ff_array *faces);

/* Reads and checks the indices and corners of face f. */
ff_status ff_mesh_read_face(ff_face *face, const ff_array *vertices, const ff_array *faces,
                            int64_t f);

/* Checks the size of the bounding box. */
ff_status ff_mesh_check_width(const ff_bvh *bvh);

/* Builds the BVH and all that signs need. After a failure, the mesh must still be destroyed. */
ff_status ff_mesh_build(ff_context *ctx, ff_mesh *mesh, const ff_array *vertices,
                        const ff_array *faces);

#endif
