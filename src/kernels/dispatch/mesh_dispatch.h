/* Meshes: the flat tree that src/lib builds, and the job of querying it. */
#ifndef FF_KERNELS_MESH_DISPATCH_H
#define FF_KERNELS_MESH_DISPATCH_H

#include "driver.h"
#include "kernels/common/points.h"

/* Every split is at a median, which bounds the depth whatever the mesh is. */
enum { FF_BVH_WIDTH = 4, FF_BVH_DEPTH = 14, FF_BVH_STACK = (FF_BVH_WIDTH - 1) * FF_BVH_DEPTH + 1 };

/* A box round each child, along three axes of its own. It lies flat on the surface, so a far point
 * meets no more boxes as they shrink. A child is a node, or ~ a face, or 0 if absent. */
typedef struct {
    double axis[3][3][FF_BVH_WIDTH], low[3][FF_BVH_WIDTH], high[3][FF_BVH_WIDTH];
    int32_t child[FF_BVH_WIDTH];
} ff_bvh_node;

typedef enum {
    FF_ROLE_SOLID,  /* it counts in the winding number */
    FF_ROLE_SHEET,  /* what is behind it is negative */
    FF_ROLE_IGNORED /* a repeat, a wall inside a solid, a flap, or a face with two corners alike */
} ff_face_role;

/* A segment repeats its last corner. The normal has unit length, or is 0 for a degenerate face. */
typedef struct {
    ff_xyz corner[3], normal;
    int32_t vertex[3];
    bool has_no_interior; /* it has no inside, so that its edges are all of it */
    bool is_unreliable;   /* its normal does not tell the sign */
    int8_t orientation;   /* -1 if the corners and the normal are the wrong way round, or else 1 */
    uint8_t role;         /* an ff_face_role */
} ff_face;

/* The parts of a face. Edge k runs from corner k to the next. */
enum { FF_CORNER = 0, FF_EDGE = 3, FF_INTERIOR = 6 };

/* The pseudonormal of each corner and edge of a face: NaN if only the winding number can tell. */
typedef struct {
    ff_xyz of[FF_INTERIOR];
} ff_pseudonormals;

/* Integrals over the faces under one child of a node, with n their normal and r the vector from the
 * centre. They give the first two terms of the winding number's Taylor series, after Barill et al.
 */
typedef struct {
    ff_xyz centre;
    double radius;
    ff_xyz dipole;        /* of n */
    ff_xyz quadrupole[3]; /* of n.x r, n.y r and n.z r */
    double second_moment; /* of |r|^2 */
} ff_far_field;

/* One block holds the nodes, with the root first, then the faces, then their pseudonormals. In a
 * tree of caps, a far field for each child of each node takes the place of those. */
typedef struct {
    const void *memory;
    int64_t nodes, faces;
    double box[2][3];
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

/* The caps are faces that would close the holes in the solids. There may be none. */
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
