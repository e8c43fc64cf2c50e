/* Meshes: the flat tree that src/lib builds, and the job of querying it. */
#ifndef FF_KERNELS_MESH_DISPATCH_H
#define FF_KERNELS_MESH_DISPATCH_H

#include "driver.h"
#include "kernels/common/points.h"

/* Every split is at a median, which bounds the depth whatever the mesh is. */
enum { FF_BRANCHES = 4, FF_MAX_DEPTH = 14, FF_STACK = (FF_BRANCHES - 1) * FF_MAX_DEPTH + 1 };

/* A box round each child, along three axes of its own. It lies flat on the surface, so a far point
 * meets no more boxes as they shrink. A child is a node, or ~ a face, or 0 if absent. */
typedef struct {
    double axis[3][3][FF_BRANCHES], low[3][FF_BRANCHES], high[3][FF_BRANCHES];
    int32_t child[FF_BRANCHES];
} ff_node;

typedef enum {
    FF_ROLE_SOLID, /* it counts in the winding number */
    FF_ROLE_SHEET, /* what is behind it is negative */
    FF_ROLE_NONE   /* a repeat, a wall inside a solid, a flap, or a face with two corners alike */
} ff_role;

/* A segment repeats its last corner. The normal has unit length, or is 0 for a degenerate face. */
typedef struct {
    ff_xyz corner[3], normal;
    int32_t vertex[3];
    bool is_flat;     /* it has no inside, so that its edges are all of it */
    bool is_doubtful; /* its normal does not tell the sign */
    int8_t way;       /* -1 if the corners and the normal are the wrong way round, or else 1 */
    uint8_t role;     /* an ff_role */
} ff_face;

/* The parts of a face. Edge k runs from corner k to the next. */
enum { FF_CORNER = 0, FF_EDGE = 3, FF_INSIDE = 6 };

/* The pseudonormal of each corner and edge of a face: NaN if only the winding number can tell. */
typedef struct {
    ff_xyz of[FF_INSIDE];
} ff_pseudonormals;

/* Integrals over the faces under one child of a node, with n their normal and r the vector from the
 * centre. They give the first two terms of the winding number's Taylor series, after Barill et al.
 */
typedef struct {
    ff_xyz centre;
    double radius;
    ff_xyz dipole;        /* of n */
    ff_xyz quadrupole[3]; /* of n.x r, n.y r and n.z r */
    double spread;        /* of |r|^2 */
} ff_far_field;

/* One block holds the nodes, with the root first, then the faces, then their pseudonormals. In a
 * tree of caps, a far field for each child of each node takes the place of those. */
typedef struct {
    const void *memory;
    int64_t nodes, faces;
    double box[2][3];
} ff_tree;

FF_INLINE const ff_face *ff_tree_faces(const ff_tree *tree) {
    return (const ff_face *)((const ff_node *)tree->memory + tree->nodes);
}

FF_INLINE const ff_pseudonormals *ff_tree_pseudonormals(const ff_tree *tree) {
    return (const ff_pseudonormals *)(ff_tree_faces(tree) + tree->faces);
}

FF_INLINE const ff_far_field *ff_tree_far_fields(const ff_tree *caps) {
    return (const ff_far_field *)(ff_tree_faces(caps) + caps->faces);
}

FF_INLINE bool ff_face_is_proper(const ff_face *face) {
    return ff_xyz_dot(face->normal, face->normal) > 0;
}

/* The caps are faces that would close the holes in the solids. There may be none. */
typedef struct {
    ff_tree tree, caps;
    int ndim;
    bool has_solids;
} ff_surface;

typedef struct {
    ff_points points;
    ff_surface surface;
    bool is_signed;
} ff_mesh_job;

typedef struct {
    ff_status (*run)(ff_context *ctx, const ff_mesh_job *job);
} ff_mesh_driver;

FF_DECLARE_DRIVERS(mesh)

#endif
