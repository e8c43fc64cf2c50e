/* Distances to a mesh: the bounding volume hierarchy (BVH) that src/lib/mesh builds, and the job
 * that queries it. A face is a triangle in 3-D and a segment in 2-D. */
#ifndef FF_KERNELS_MESH_DISPATCH_H
#define FF_KERNELS_MESH_DISPATCH_H

#include <fastfields/api/distance.h>

#include "driver.h"
#include "kernels/common/points.h"

/* Nodes are split at the median, which bounds the depth for any mesh, and so the traversal's
 * stack. */
enum { FF_BVH_WIDTH = 4, FF_BVH_DEPTH = 14, FF_BVH_STACK = (FF_BVH_WIDTH - 1) * FF_BVH_DEPTH + 1 };

/* An oriented bounding box for each child. Such boxes stay thin along the surface's normal, so a
 * distant query does not visit more of them as the mesh is refined. A child is a node's index, or
 * the complement (~) of a face's index, or 0 if absent. */
typedef struct {
    double axis[3][3][FF_BVH_WIDTH], low[3][FF_BVH_WIDTH], high[3][FF_BVH_WIDTH];
    int32_t child[FF_BVH_WIDTH];
} ff_bvh_node;

/* How a face takes part in the sign. Every face counts for the unsigned distance. */
typedef enum {
    FF_ROLE_SOLID,  /* bounds a volume, and counts in the winding number */
    FF_ROLE_SHEET,  /* on an open surface that encloses nothing: its back is negative */
    FF_ROLE_IGNORED /* a duplicate, an interior wall, or a dangling or collapsed face */
} ff_face_role;

/* A segment repeats its last corner. The normal has unit length, or is 0 for a degenerate face. */
typedef struct {
    ff_xyz corner[3], normal;
    int32_t vertex[3];
    bool has_no_interior; /* a segment or a degenerate triangle: only its edges count */
    bool is_unreliable;   /* the normal may give the wrong sign */
    int8_t
        orientation; /* -1 if the repair flipped it, or else 1; corners and normal stay as given */
    uint8_t role;    /* an ff_face_role */
} ff_face;

/* The features of a face: three corners, three edges and the interior. Edge k runs from corner k to
 * the next. */
enum { FF_CORNER = 0, FF_EDGE = 3, FF_INTERIOR = 6 };

/* The angle-weighted pseudonormal of each corner and edge of a face. It is NaN where the sign must
 * come from the winding number. */
typedef struct {
    ff_xyz of[FF_INTERIOR];
} ff_pseudonormals;

/* The far-field expansion of the faces under one child of a node: integrals over them, where n is
 * the normal and r the vector from the centre. They give the first two terms of the winding
 * number's Taylor series, after Barill et al. */
typedef struct {
    ff_xyz centre;
    double radius;
    ff_xyz dipole;        /* of n */
    ff_xyz quadrupole[3]; /* of n.x r, n.y r and n.z r */
    double second_moment; /* of |r|^2 */
} ff_far_field;

/* One block of memory holds the nodes (root first), then the faces, then their pseudonormals. The
 * BVH of the caps has a far field for each child of each node instead of pseudonormals. */
typedef struct {
    const void *memory;
    int64_t nodes, faces;
    double box[2][3]; /* the low and high corners of the axis-aligned bounding box */
} ff_bvh;

FF_INLINE const ff_face *ff_bvh_faces(const ff_bvh *bvh) {
    return (const ff_face *)((const ff_bvh_node *)bvh->memory + bvh->nodes);
}

FF_INLINE const ff_pseudonormals *ff_bvh_pseudonormals(const ff_bvh *bvh) {
    return (const ff_pseudonormals *)(ff_bvh_faces(bvh) + bvh->faces);
}

FF_INLINE const ff_far_field *ff_bvh_far_fields(const ff_bvh *caps) {
    return (const ff_far_field *)(ff_bvh_faces(caps) + caps->faces);
}

FF_INLINE bool ff_face_has_normal(const ff_face *face) {
    return ff_xyz_dot(face->normal, face->normal) > 0;
}

/* What a query reads. Caps are extra faces that close the holes of the solids. They serve only the
 * winding number, and there may be none. */
typedef struct {
    ff_bvh bvh, caps;
    int ndim;
    bool has_solids;
} ff_mesh_data;

typedef struct {
    ff_points points;
    ff_mesh_data data;
    bool is_signed;
} ff_mesh_job;

typedef struct {
    ff_status (*run)(ff_context *ctx, const ff_mesh_job *job);
} ff_mesh_driver;

FF_DECLARE_DRIVERS(mesh)

#endif
