/* Distances to a mesh: the public functions, and the copy of a mesh on each GPU. */
#include <stdlib.h>

#include "lib/core/points.h"
#include "mesh.h"

typedef struct device_copy {
    int device;
    void *memory;
    struct device_copy *next;
} device_copy;

ff_status ff_mesh_create(ff_context *ctx, ff_mesh **mesh, const DLTensor *vertices,
                         const DLTensor *faces) {
    ff_array positions, indices;
    if (!mesh) return FF_FAIL(FF_ERROR_ARGUMENT, "mesh is NULL");
    *mesh = NULL;
    FF_TRY(ff_array_from(&positions, vertices, "vertices", FF_INPUT));
    FF_TRY(ff_array_from(&indices, faces, "faces", FF_ANY_TYPE));
    FF_TRY(ff_mesh_check(&positions, &indices));
    FF_SCOPED(ff_call_end) ff_call call = {0};
    FF_TRY(ff_call_begin(&call, ctx, positions.device));
    ff_mesh *made = malloc(sizeof *made);
    if (!made) return FF_FAIL(FF_ERROR_MEMORY, "out of host memory");
    *made = (ff_mesh){.data.ndim = (int)ff_size(&positions, 1), .lock = PTHREAD_MUTEX_INITIALIZER};
    const ff_status status = ff_mesh_build(call.ctx, made, &positions, &indices);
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
    ff_mesh_set_base(data, found->memory, mesh->bvh_bytes);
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
