/* Checks the vertices and faces that a mesh is made from. */
#include "lib/core/checks.h"
#include "mesh.h"

/* These keep a product of four lengths from overflowing or underflowing. */
#define MAX_VERTEX_NORM 1e70
#define MIN_MESH_WIDTH 1e-50

ff_status ff_mesh_check(const ff_array *vertices, const ff_array *faces) {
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

ff_status ff_mesh_read_face(ff_face *face, const ff_array *vertices, const ff_array *faces,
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

ff_status ff_mesh_check_width(const ff_bvh *bvh) {
    double width = 0;
    for (int d = 0; d < 3; d++) width = fmax(width, bvh->box[1][d] - bvh->box[0][d]);
    if (width > 0 && width < MIN_MESH_WIDTH)
        return FF_FAIL(FF_ERROR_ARGUMENT, "vertices: the mesh is %g wide, expected at least %g",
                       width, MIN_MESH_WIDTH);
    return FF_OK;
}
