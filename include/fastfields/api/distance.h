/* distance: exact distance transforms, and distances from points to meshes and spline curves.
 * docs/distances.md has the definitions.
 */
#ifndef FF_API_DISTANCE_H
#define FF_API_DISTANCE_H

#include "../core/bound.h"
#include "../core/context.h"

#define FF_MAX_FACES (1 << 28)

FF_BEGIN_C

typedef enum ff_metric { FF_METRIC_EUCLIDEAN = 0, FF_METRIC_L1 = 1 } ff_metric;

typedef enum ff_features {
    FF_FEATURES_ZEROS = 0,  /* the input is an integer mask: distance to its nearest zero */
    FF_FEATURES_SIGNED = 1, /* that distance negated; at a zero, the distance to a nonzero */
    /* The input holds costs of out's type, and the result is the minimum of cost plus distance.
     * Euclidean costs are squared distances, so a square root follows. A cost that is not finite
     * counts as +infinity. */
    FF_FEATURES_COSTS = 2
} ff_features;

typedef struct ff_measuring {
    uint64_t size;
    int32_t ndim;                       /* 1 to FF_MAX_CHOSEN_AXES; other axes are a batch */
    int32_t metric;                     /* an ff_metric */
    int32_t features;                   /* an ff_features */
    int32_t squared;                    /* nonzero: return squared Euclidean distances */
    int32_t axis[FF_MAX_CHOSEN_AXES];   /* distinct; a negative one counts from the end */
    double spacing[FF_MAX_CHOSEN_AXES]; /* 1e-12 to 1e12, or 1e-120 to 1e120 in float64 */
} ff_measuring;

/* Euclidean, to the nearest zero, along the last ndim axes, with a spacing of 1. */
static inline ff_measuring ff_measuring_make(int ndim) {
    ff_measuring measuring = {
        sizeof(ff_measuring), ndim, FF_METRIC_EUCLIDEAN, FF_FEATURES_ZEROS, 0, {0}, {0}};
    for (int d = 0; d < FF_MAX_CHOSEN_AXES; d++) {
        measuring.axis[d] = d - ndim;
        measuring.spacing[d] = 1;
    }
    return measuring;
}

/* The distance from each voxel to the nearest feature, as `features` defines it. `out` is float32
 * or float64, with the shape of `in` and no channel axis. It is infinite where there is no feature.
 * Costs may be transformed in place.
 *
 * `nearest` is NULL, or an int32 or int64 tensor with one more axis, of length ndim. It receives
 * the index of a nearest feature along each transformed axis, or -1 where there is none. It must be
 * NULL with FF_FEATURES_SIGNED. */
FF_API ff_status ff_distance_transform(ff_context *ctx, const DLTensor *out,
                                       const DLTensor *nearest, const DLTensor *in,
                                       const ff_measuring *measuring);

/* A bounding volume hierarchy, with its own copy of the geometry. Any number of threads may query
 * it at once. */
typedef struct ff_mesh ff_mesh;

/* `vertices` is (N, D), finite, and float32 or float64. `faces` is (M, D), of any integer type,
 * with M from 1 to FF_MAX_FACES: segments if D is 2, and triangles if it is 3. Both are on the CPU.
 * The context provides only scratch memory, so the mesh may outlive it.
 *
 * Signed distances tolerate flipped or duplicate faces, holes and self-intersections. A mesh that
 * encloses no volume is positive on the side from which its triangles appear anticlockwise, or to
 * the right of its segments. */
FF_API ff_status ff_mesh_create(ff_context *ctx, ff_mesh **mesh, const DLTensor *vertices,
                                const DLTensor *faces);

/* NULL is allowed. It synchronises with any GPU that has a copy, so do not call it during graph
 * capture. */
FF_API void ff_mesh_destroy(ff_mesh *mesh);

/* For points (..., D), `distance` (...) is the distance to the closest point c of the mesh. With
 * `is_signed`, it is negative inside. `points` and `distance` are each float32 or float64.
 *
 * `vertex` (...) is NULL, int32 or int64. Of the smallest vertex, edge or face that contains c, it
 * receives the corner nearest to c, with the lowest index on ties. A point that is not finite gets
 * NaN and -1.
 *
 * The first call on a GPU copies the mesh there and synchronises, so it fails during graph
 * capture. */
FF_API ff_status ff_mesh_distance(ff_context *ctx, const DLTensor *distance, const DLTensor *vertex,
                                  const DLTensor *points, ff_mesh *mesh, bool is_signed);

typedef enum ff_refinement {
    FF_REFINE_NONE = 0,
    FF_REFINE_BRENT = 1,
    FF_REFINE_GAUSS_NEWTON = 2
} ff_refinement;

typedef struct ff_curve_search {
    uint64_t size;
    int32_t order;          /* 0 to FF_MAX_ORDER */
    int32_t bound;          /* an ff_bound; with FF_BOUND_DFT the curve is closed */
    int32_t samples;        /* lookup table entries per unit of time: 1 to 4096, or 0 for none */
    int32_t refinement;     /* an ff_refinement */
    int32_t max_iterations; /* 0 or more */
    int32_t squared;        /* nonzero: return squared distances */
    double tolerance;       /* on the time (Brent), or the relative decrease (Gauss-Newton) */
    /* NULL, or (K): the times of the lookup table, in place of `samples`. NaN counts as 0. */
    const DLTensor *times;
} ff_curve_search;

static inline ff_curve_search ff_curve_search_make(int order, ff_bound bound) {
    ff_curve_search search = {
        sizeof(ff_curve_search), order, (int32_t)bound, 8, FF_REFINE_BRENT, 100, 0, 1e-8, NULL};
    return search;
}

/* The curve is the 1-D B-spline with `coefficients` (N, D), for D from 1 to 3. Its parameter, the
 * time, runs from 0 to N - 1, or periodically from 0 to N if it is closed. For points (..., D),
 * `distance` (...) and `time` (...) describe the nearest point of the curve. With no lookup table,
 * `time` holds the initial guesses, and the result is a local minimum. A point that is not finite
 * gets NaN. Each tensor is float32 or float64. */
FF_API ff_status ff_curve_distance(ff_context *ctx, const DLTensor *distance, const DLTensor *time,
                                   const DLTensor *points, const DLTensor *coefficients,
                                   const ff_curve_search *search);

FF_END_C

#endif
