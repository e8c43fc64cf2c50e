/* Builds a mesh: its BVH, and then the repairs, pseudonormals and caps that its signs need. */
#include "build.h"

#include <stdlib.h>

#include "mesh.h"

static ff_status grow_block(ff_mesh *mesh, size_t bytes) {
    mesh->bytes += bytes;
    void *old = (void *)mesh->data.bvh.memory;
    void *memory = old ? realloc(old, mesh->bytes) : malloc(mesh->bytes);
    if (!memory)
        return FF_FAIL(FF_ERROR_MEMORY, "out of host memory for a tree of %zu bytes", mesh->bytes);
    ff_mesh_set_base(&mesh->data, memory, mesh->bvh_bytes);
    return FF_OK;
}

static ff_status add_caps(ff_mesh *mesh, const ff_face *list, int64_t count) {
    ff_bvh *caps = &mesh->data.caps;
    if (count > FF_MAX_FACES)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "faces: the holes take %" PRId64 " faces to close, past the limit of 2^28",
                       count);
    *caps = (ff_bvh){.nodes = ff_count_bvh_nodes(count), .faces = count};
    FF_TRY(grow_block(mesh, (size_t)caps->nodes *
                                    (sizeof(ff_bvh_node) + FF_BVH_WIDTH * sizeof(ff_far_field)) +
                                (size_t)count * sizeof(ff_face)));
    memcpy((ff_face *)ff_bvh_faces(caps), list, (size_t)count * sizeof *list);
    ff_build_bvh(caps);
    ff_find_far_fields(caps, mesh->data.ndim);
    return FF_OK;
}

static ff_status prepare_signs(ff_context *ctx, ff_mesh *mesh) {
    FF_SCOPED(ff_pool_release) ff_pool pool = {.ctx = ctx};
    ff_topology topology;
    ff_face *caps = NULL;
    int64_t count = 0;
    FF_TRY(ff_find_topology(&topology, &pool, &mesh->data));
    FF_TRY(ff_orient_patches(&topology));
    topology.is_closed = ff_update_imbalance(&topology) && !topology.has_cracks;
    if (topology.is_closed) FF_TRY(ff_mark_self_intersections(&topology));
    FF_TRY(ff_orient_shells(&topology, &mesh->data.has_solids));
    FF_TRY(ff_find_pseudonormals(&topology));
    if (!topology.is_closed) FF_TRY(ff_find_caps(&topology, &pool, &caps, &count));
    return count > 0 ? add_caps(mesh, caps, count) : FF_OK;
}

ff_status ff_mesh_build(ff_context *ctx, ff_mesh *mesh, const ff_array *vertices,
                        const ff_array *faces) {
    ff_bvh *bvh = &mesh->data.bvh;
    bvh->faces = ff_size(faces, 2);
    bvh->nodes = ff_count_bvh_nodes(bvh->faces);
    mesh->bvh_bytes = (size_t)bvh->nodes * sizeof(ff_bvh_node) +
                      (size_t)bvh->faces * (sizeof(ff_face) + sizeof(ff_pseudonormals));
    FF_TRY(grow_block(mesh, mesh->bvh_bytes));
    ff_face *list = (ff_face *)ff_bvh_faces(bvh);
    for (int64_t f = 0; f < bvh->faces; f++) {
        FF_TRY(ff_mesh_read_face(&list[f], vertices, faces, f));
        ff_init_face(&list[f], mesh->data.ndim);
    }
    ff_build_bvh(bvh);
    FF_TRY(ff_mesh_check_width(bvh));
    return prepare_signs(ctx, mesh);
}
