/* distance: exact distance transforms, and distances from points to meshes and to spline curves.
 * docs/distances.md has the maths.
 */
#ifndef FF_API_DISTANCE_H
#define FF_API_DISTANCE_H

#include "../core/bound.h"
#include "../core/context.h"

#define FF_MAX_FACES (1 << 28)

FF_BEGIN_C

typedef enum ff_metric { FF_METRIC_EUCLIDEAN = 0, FF_METRIC_L1 = 1 } ff_metric;

typedef enum ff_features {
    FF_FEATURES_ZEROS = 0,  /* the input is a mask of any integer type: to its nearest zero */
    FF_FEATURES_SIGNED = 1, /* likewise, but negated; and from a zero, to the nearest nonzero */
    /* The input has out's type, and the result is the least cost plus distance. A Euclidean cost is
     * a square, so a root follows. What is not finite counts as +infinity. */
    FF_FEATURES_COSTS = 2
} ff_features;

typedef struct ff_measuring {
    uint64_t size;
    int32_t ndim;                       /* 1 to FF_MAX_CHOSEN_AXES; other axes are a batch */
    int32_t metric;                     /* an ff_metric */
    int32_t features;                   /* an ff_features */
    int32_t squared;                    /* nonzero: a Euclidean result takes no root */
    int32_t axis[FF_MAX_CHOSEN_AXES];   /* distinct; below 0, they count from the last */
    double spacing[FF_MAX_CHOSEN_AXES]; /* within 12 powers of ten of 1, or 120 in float64 */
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

/* `out` is float32 or float64, with the shape of `in`, and has no channel axis. It is infinite
 * where there is no feature. Costs may be transformed in place.
 *
 * `nearest` is NULL, or int32 or int64 with one more axis, of length ndim. It gets the index of one
 * nearest feature along each of the axes, or -1 where there is none. It is not for signed results.
 */
FF_API ff_status ff_distance_transform(ff_context *ctx, const DLTensor *out,
                                       const DLTensor *nearest, const DLTensor *in,
                                       const ff_measuring *measuring);

/* A search tree, with its own copy of the geometry. Any number of threads may query it at once. */
typedef struct ff_mesh ff_mesh;

/* `vertices` is (N, D), finite, and float32 or float64. `faces` is (M, D), of any integer type,
 * with M from 1 to FF_MAX_FACES: segments if D is 2, and triangles if it is 3. Both are on the CPU.
 * The context lends only scratch, so the mesh may outlive it.
 *
 * For signs, faces may be flipped or repeated, and the mesh may have holes and cross itself. One
 * that encloses nothing is positive on the side from which its triangles run anticlockwise, or to
 * the right of its segments. */
FF_API ff_status ff_mesh_create(ff_context *ctx, ff_mesh **mesh, const DLTensor *vertices,
                                const DLTensor *faces);

/* NULL is allowed. It waits for any GPU that has a copy, so it would break a graph capture. */
FF_API void ff_mesh_destroy(ff_mesh *mesh);

/* For points (..., D), `distance` (...) is the length to the closest point c of the mesh, and with
 * `is_signed` is negative inside. `vertex` (...) is NULL, int32 or int64. It gets the corner
 * nearest to c of the smallest vertex, edge or face that holds c, with the lowest index on ties. A
 * point that is not finite gets NaN and -1. Each of the others is float32 or float64.
 *
 * The first call on a GPU copies the tree there and waits, so it refuses graph capture. */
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
    int32_t samples;        /* in the table, for each unit of time: 1 to 4096, or 0 for no table */
    int32_t refinement;     /* an ff_refinement */
    int32_t max_iterations; /* 0 or more */
    int32_t squared;        /* nonzero: the distance takes no root */
    double tolerance;       /* on the time for Brent, and on the relative gain for Gauss-Newton */
    /* NULL, or (K): a table of these times, in place of `samples`; NaN is 0. */
    const DLTensor *times;
} ff_curve_search;

static inline ff_curve_search ff_curve_search_make(int order, ff_bound bound) {
    ff_curve_search search = {
        sizeof(ff_curve_search), order, (int32_t)bound, 8, FF_REFINE_BRENT, 100, 0, 1e-8, NULL};
    return search;
}

/* The curve is the 1-D pull of `coefficients` (N, D), with D from 1 to 3, at times from 0 to N - 1,
 * or round from 0 to N if it is closed. For points (..., D), `distance` (...) and `time` (...) are
 * those of its nearest point. With no table, `time` holds where to start, and the minimum is a
 * local one. A point that is not finite gets NaN. Each tensor is float32 or float64. */
FF_API ff_status ff_curve_distance(ff_context *ctx, const DLTensor *distance, const DLTensor *time,
                                   const DLTensor *points, const DLTensor *coefficients,
                                   const ff_curve_search *search);

FF_END_C

#endif
