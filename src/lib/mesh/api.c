/* Distances to a mesh: the public functions, and the copy of a mesh on each GPU. */
#include <pthread.h>
#include <stdlib.h>

#include "build.h"
#include "lib/core/points.h"

/* These keep a product of four lengths from overflowing or underflowing. */
#define MAX_VERTEX_NORM 1e70
#define MIN_MESH_WIDTH 1e-50

typedef struct device_copy {
    int device;
    void *memory;
    struct device_copy *next;
} device_copy;

struct ff_mesh {
    ff_mesh_data data; /* both BVHs are in one block, with the caps' last */
    size_t bvh_bytes, bytes;
    pthread_mutex_t lock; /* guards `copies` */
    device_copy *copies;
};

static ff_status check_shapes(const ff_array *vertices, const ff_array *faces) {
    const int64_t ndim = ff_size(vertices, 1);
    if (vertices->rank != 2 || ndim < 2 || ndim > 3 || ff_size(vertices, 2) > INT32_MAX)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "vertices: shape is %s, expected (N, 2) or (N, 3), with N below 2^31",
                       ff_shape_of(vertices).text);
    if (faces->count == 0)
        return FF_FAIL(FF_ERROR_SHAPE, "faces: shape is %s, expected at least one face",
                       ff_shape_of(faces).text);
    if (faces->rank != 2 || ff_size(faces, 1) != ndim || ff_size(faces, 2) > FF_MAX_FACES)
        return FF_FAIL(FF_ERROR_SHAPE,
                       "faces: shape is %s, expected (M, %" PRId64 "), with M at most 2^28",
                       ff_shape_of(faces).text, ndim);
    if (!ff_is_integer(faces->type))
        return FF_FAIL(FF_ERROR_DTYPE, "faces: type is %s, expected integers",
                       ff_type_name(faces->type));
    if (vertices->device.device_type != kDLCPU || faces->device.device_type != kDLCPU)
        return FF_FAIL(FF_ERROR_DEVICE,
                       "vertices and faces must be on the CPU, where the tree is built");
    return FF_OK;
}

static ff_status read_face(ff_face *face, const ff_array *vertices, const ff_array *faces,
                           int64_t f) {
    const int64_t ndim = ff_size(vertices, 1);
    for (int k = 0; k < 3; k++) {
        const uint64_t bits =
            ff_load_bits(faces->data, faces->bits / 8,
                         f * ff_stride(faces, 2) + ff_min(k, ndim - 1) * ff_stride(faces, 1));
        const uint64_t sign = bits & ff_sign_bit(faces->type);
        if (sign || bits >= (uint64_t)ff_size(vertices, 2))
            return FF_FAIL(FF_ERROR_ARGUMENT,
                           "faces: face %" PRId64 " has the index %s%" PRIu64
                           ", but there are %" PRId64 " vertices",
                           f, sign ? "-" : "", sign ? 2 * sign - bits : bits, ff_size(vertices, 2));
        face->vertex[k] = (int32_t)bits;
        face->corner[k] =
            ff_xyz_load(vertices->data, vertices->bits, face->vertex[k] * ff_stride(vertices, 2),
                        ff_stride(vertices, 1), ndim);
        if (!(ff_xyz_length(face->corner[k]) <= MAX_VERTEX_NORM))
            return FF_FAIL(FF_ERROR_ARGUMENT, "vertices: vertex %d is not finite, or is beyond %g",
                           face->vertex[k], MAX_VERTEX_NORM);
    }
    return FF_OK;
}

static void set_base_address(ff_mesh_data *data, const void *memory, size_t bvh_bytes) {
    data->bvh.memory = memory;
    data->caps.memory = (const char *)memory + bvh_bytes;
}

static ff_status grow_block(ff_mesh *mesh, size_t bytes) {
    mesh->bytes += bytes;
    void *old = (void *)mesh->data.bvh.memory;
    void *memory = old ? realloc(old, mesh->bytes) : malloc(mesh->bytes);
    if (!memory)
        return FF_FAIL(FF_ERROR_MEMORY, "out of host memory for a tree of %zu bytes", mesh->bytes);
    set_base_address(&mesh->data, memory, mesh->bvh_bytes);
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

static ff_status build(ff_context *ctx, ff_mesh *mesh, const ff_array *vertices,
                       const ff_array *faces) {
    ff_bvh *bvh = &mesh->data.bvh;
    bvh->faces = ff_size(faces, 2);
    bvh->nodes = ff_count_bvh_nodes(bvh->faces);
    mesh->bvh_bytes = (size_t)bvh->nodes * sizeof(ff_bvh_node) +
                      (size_t)bvh->faces * (sizeof(ff_face) + sizeof(ff_pseudonormals));
    FF_TRY(grow_block(mesh, mesh->bvh_bytes));
    ff_face *list = (ff_face *)ff_bvh_faces(bvh);
    for (int64_t f = 0; f < bvh->faces; f++) {
        FF_TRY(read_face(&list[f], vertices, faces, f));
        ff_init_face(&list[f], mesh->data.ndim);
    }
    ff_build_bvh(bvh);
    double width = 0;
    for (int d = 0; d < 3; d++) width = fmax(width, bvh->box[1][d] - bvh->box[0][d]);
    if (width > 0 && width < MIN_MESH_WIDTH)
        return FF_FAIL(FF_ERROR_ARGUMENT, "vertices: the mesh is %g wide, expected at least %g",
                       width, MIN_MESH_WIDTH);
    return prepare_signs(ctx, mesh);
}

ff_status ff_mesh_create(ff_context *ctx, ff_mesh **mesh, const DLTensor *vertices,
                         const DLTensor *faces) {
    ff_array corners, indices;
    if (!mesh) return FF_FAIL(FF_ERROR_ARGUMENT, "mesh is NULL");
    *mesh = NULL;
    FF_TRY(ff_array_from(&corners, vertices, "vertices", FF_INPUT));
    FF_TRY(ff_array_from(&indices, faces, "faces", FF_ANY_TYPE));
    FF_TRY(check_shapes(&corners, &indices));
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, corners.device));
    ff_mesh *made = malloc(sizeof *made);
    if (!made) return FF_FAIL(FF_ERROR_MEMORY, "out of host memory");
    *made = (ff_mesh){.data.ndim = (int)ff_size(&corners, 1), .lock = PTHREAD_MUTEX_INITIALIZER};
    const ff_status status = build(call.ctx, made, &corners, &indices);
    if (status == FF_OK) *mesh = made;
    if (status != FF_OK) ff_mesh_destroy(made);
    return status;
}

void ff_mesh_destroy(ff_mesh *mesh) {
    if (!mesh) return;
    while (mesh->copies) {
        device_copy *first = mesh->copies;
        mesh->copies = first->next;
        ff_backend_of(kDLCUDA)->discard(first->device, first->memory);
        free(first);
    }
    free((void *)mesh->data.bvh.memory);
    free(mesh);
}

static ff_status find_device_copy(ff_mesh_data *data, ff_mesh *mesh, const ff_call *call,
                                  int device) {
    device_copy *found = mesh->copies;
    while (found && found->device != device) found = found->next;
    if (!found) {
        void *uploaded = NULL;
        FF_TRY(ff_call_will_wait(call, "the first ff_mesh_distance on a GPU"));
        FF_TRY(call->backend->upload(call->ctx, &uploaded, mesh->data.bvh.memory, mesh->bytes));
        found = malloc(sizeof *found);
        if (!found) call->backend->discard(device, uploaded);
        if (!found) return FF_FAIL(FF_ERROR_MEMORY, "out of host memory");
        *found = (device_copy){device, uploaded, mesh->copies};
        mesh->copies = found;
    }
    set_base_address(data, found->memory, mesh->bvh_bytes);
    return FF_OK;
}

ff_status ff_mesh_distance(ff_context *ctx, const DLTensor *distance, const DLTensor *vertex,
                           const DLTensor *points, ff_mesh *mesh, bool is_signed) {
    ff_array array[FF_POINTS_ARRAYS];
    DLDevice device;
    if (!mesh) return FF_FAIL(FF_ERROR_ARGUMENT, "mesh is NULL");
    FF_TRY(ff_array_from(&array[FF_POINTS_DISTANCE], distance, "distance", FF_OUTPUT));
    FF_TRY(ff_array_from(&array[FF_POINTS_FOUND], vertex, "vertex",
                         FF_OUTPUT | FF_OPTIONAL | FF_ANY_TYPE));
    FF_TRY(ff_array_from(&array[FF_POINTS_IN], points, "points", FF_INPUT));
    FF_TRY(ff_check_index_type(&array[FF_POINTS_FOUND], 0));
    FF_TRY(ff_points_check(array, mesh->data.ndim, "the mesh"));
    FF_TRY(ff_check_placement(array, FF_POINTS_ARRAYS, &device));

    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, device));
    if (array->count == 0) return FF_OK;
    ff_mesh_job job = {.data = mesh->data, .is_signed = is_signed};
    if (call.backend->upload) {
        (void)pthread_mutex_lock(&mesh->lock);
        const ff_status status = find_device_copy(&job.data, mesh, &call, device.device_id);
        (void)pthread_mutex_unlock(&mesh->lock);
        FF_TRY(status);
    }
    FF_SCOPED(ff_loops_release) ff_loops loops = {0};
    FF_TRY(ff_points_describe(&job.points, &loops, call.ctx, array));
    for (int64_t i = 0, total = ff_loops_total(&loops); i < total; i++) {
        ff_points_move(&job.points, &loops, i, array);
        FF_TRY(FF_DRIVER(&call, mesh)->run(call.ctx, &job));
    }
    return FF_OK;
}
