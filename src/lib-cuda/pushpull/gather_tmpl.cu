/* pushpull: the fast kernels that only read the field. */
#include "gather.h"
#include "kernels/pushpull/labels.h"

FF_DEVICE void vote_channels(ff_leaf leaf, const ff_pushpull_job *job, ff_point point,
                             const ff_sample *sample) {
    const ff_position pos = {sample->status,
                             {0},
                             {sample->first[0], sample->first[1], sample->first[2]},
                             {sample->u[0], sample->u[1], sample->u[2]}};
    ff_taps taps;
    ff_find_taps(leaf, job, 0, &pos, &taps);
    FF_NO_UNROLL
    for (ff_index c = 0; c < (ff_index)job->field.channels; c++) {
        const void *field = ff_voxels(job, job->field_type, point.batch, c);
        FF_HIDE_GLOBAL(field);
        FF_UNROLL
        for (int k = 0; k <= leaf.order; k++) FF_HIDE_INDEX(taps.index[leaf.ndim - 1][k]);
        ff_store_label(job, point, c, ff_vote(leaf, job, &taps, field));
    }
}

FF_DEVICE void vote_points(ff_kernel_spec spec, const ff_pushpull_args *args,
                           const ff_affine_shared *shared, ff_point_iterator it) {
    const ff_pushpull_job *job = &args->job;
    const ff_leaf leaf = spec.leaf;
    FF_NO_UNROLL
    for (; ff_iterator_has_point(&it); ff_iterator_advance(spec, args, &it)) {
        const ff_point point = ff_iterator_point(&it);
        ff_dense_point dense = {{0}};
        ff_load_dense(spec, args, &it, &dense);
        const ff_estimate estimate = ff_estimate_position(spec, args, shared, &it, dense);
        if (ff_is_interior(spec, args, &estimate)) {
            vote_channels(ff_leaf_make(leaf.ndim, leaf.order, FF_BOUND_NONE), job, point,
                          &estimate.sample);
            continue;
        }
        const ff_sample sample = ff_settle_position(leaf.ndim, args, point, estimate);
        if (sample.status == FF_POINT_KEPT) {
            vote_channels(leaf, job, point, &sample);
            continue;
        }
        FF_NO_UNROLL
        for (ff_index c = 0; c < (ff_index)job->field.channels; c++)
            ff_store_label(job, point, c, ff_fill_label(job, sample.status));
    }
}

FF_DEVICE __attribute__((unused)) void gather(ff_kernel_spec spec, const ff_pushpull_args *args) {
    ff_affine_shared *shared = (ff_affine_shared *)ff_shared_memory();
    ff_begin_tiles(spec, args, shared);
    FF_FOR_EACH_TILE(tile, args) {
        const ff_point_iterator it = ff_iterator_start(spec, args, shared, tile);
        if (spec.kind == FF_KIND_LABELS) {
            vote_points(spec, args, shared, it);
        } else {
            ff_gather_points(spec, args, shared, it);
        }
    }
    ff_end_tiles(spec, args, shared);
}

/* The rarer an operation is, the more jobs share its kernel. */
#if FF_TUNED(1, 0)
#define KERNELS(X)                                                   \
    FF_2D_AND_3D(FF_STATIC_ORDERS, FF_STATIC_BOUNDS, X, PULL, DENSE) \
    FF_STATIC_ORDERS(FF_ANY_BOUND, X, PULL, DENSE, 2)                \
    FF_ALL_ORDERS(FF_ANY_BOUND, X, PULL, DENSE, 3)                   \
    FF_LINEAR(FF_STATIC_BOUNDS, X, PULL, AFFINE, 3)                  \
    FF_LINEAR(FF_STATIC_BOUNDS, X, PULL, BOTH, 3)                    \
    FF_2D_AND_3D(FF_STATIC_ORDERS, FF_ANY_BOUND, X, PULL, AFFINE)    \
    FF_2D_AND_3D(FF_LINEAR, FF_ANY_BOUND, X, PULL, BOTH)             \
    FF_2D_AND_3D(FF_ALL_ORDERS, FF_ANY_BOUND, X, PULL, ANY)          \
    FF_2D_AND_3D(FF_LINEAR, FF_ANY_BOUND, X, GRADIENT, DENSE)        \
    FF_2D_AND_3D(FF_ALL_ORDERS, FF_ANY_BOUND, X, GRADIENT, ANY)      \
    FF_2D_AND_3D(FF_LOW_ORDERS, FF_ANY_BOUND, X, COMPACT, ANY)       \
    FF_2D_AND_3D(FF_LOW_ORDERS, FF_ANY_BOUND, X, LABELS, ANY)        \
    FF_STATIC_ORDERS(FF_ANY_BOUND, X, PULL, ANY, 1)                  \
    FF_STATIC_ORDERS(FF_ANY_BOUND, X, GRADIENT, ANY, 1)
#elif FF_REAL_BITS == 32
#define KERNELS(X) FF_STATIC_ORDERS(FF_ANY_BOUND, X, PULL, ANY, 3)
#else
#define KERNELS(X)
#endif

/* Kernels with few taps need few registers, and many resident threads to hide memory latency. */
#define PULL_BLOCKS(order) ((order) <= 1 ? 4 : (order) <= 3 ? 3 : 2)
#define NEEDS_MORE(kind) ((kind) == FF_KIND_GRADIENT || (kind) == FF_KIND_LABELS)
#define BLOCKS(kind, order) \
    (FF_INDEX_BITS == 64 ? 2 : PULL_BLOCKS(order) - NEEDS_MORE(FF_KIND_##kind))
#define DEFINE(kind, source, ndim, order, bound) \
    FF_DEFINE_FAST_KERNEL(gather, BLOCKS(kind, order), kind, source, ndim, order, bound)
KERNELS(DEFINE)
const ff_fast_kernel FF_CUDA_NAME(ff_fast_gathers)[] = {KERNELS(FF_LIST_FAST_KERNEL){NULL}};
