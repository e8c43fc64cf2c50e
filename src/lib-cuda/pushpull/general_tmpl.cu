/* pushpull: the kernels that take any job. They run the maths of kernels/pushpull as it is, one
 * point at a time, with coordinates in float64. */
#include "kernels/pushpull/labels.h"
#include "matrix_sum.h"
#include "target.h"

FF_DEVICE void scatter_point(ff_leaf leaf, int derivative, const ff_pushpull_args *args,
                             ff_point point, const ff_taps *taps, ff_index channel) {
    const ff_pushpull_job *job = &args->job;
    const int64_t *stride = args->target.stride;
    ff_real terms[FF_MAX_DIM] = {0};
    ff_load_values(job, leaf.ndim, derivative, point, channel, terms);
    FF_NO_UNROLL
    for (int i = 0; i < ff_tap_count(leaf, job, 0); i++) {
        FF_NO_UNROLL
        for (int j = 0; j < ff_tap_count(leaf, job, 1); j++) {
            FF_NO_UNROLL
            for (int k = 0; k < ff_tap_count(leaf, job, 2); k++)
                if (!ff_tap_is_outside(leaf, taps, i, j, k))
                    ff_target_add(args,
                                  ff_target_channel(args, channel) +
                                      taps->index[0][i] * (ff_index)stride[0] +
                                      taps->index[1][j] * (ff_index)stride[1] +
                                      taps->index[2][k] * (ff_index)stride[2],
                                  ff_tap_contribution(leaf.ndim, derivative, taps, terms, i, j, k));
        }
    }
}

/* Stores one channel's result, or adds what it contributes to dx. */
FF_DEVICE void gather_point(ff_leaf leaf, ff_kind kind, int derivative, const ff_pushpull_job *job,
                            ff_point point, ff_point_status status, ff_taps *taps, ff_index channel,
                            ff_real *dx) {
    const ff_type type = derivative == 0 && FF_REAL_BITS == 32 ? job->field_type : FF_REAL;
    const void *field = ff_voxels(job, type, point.batch, channel);
    const bool is_kept = status == FF_POINT_KEPT;
    /* Otherwise nvcc finds every tap's address before the loop over channels. */
    FF_HIDE_GLOBAL(field);
    for (int k = 0; k <= leaf.order; k++) FF_HIDE_INDEX(taps->index[leaf.ndim - 1][k]);
    if (kind == FF_KIND_LABELS) {
        ff_store_label(job, point, channel,
                       is_kept ? ff_vote(leaf, job, taps, field) : ff_fill_label(job, status));
        return;
    }
    ff_real terms[FF_MAX_TERMS], values[FF_MAX_TERMS] = {0};
    for (int t = 0; t < FF_MAX_TERMS; t++) terms[t] = ff_fill_value(job, status);
    if (is_kept) ff_gather(leaf, job, derivative, taps, type, field, terms);
    if (derivative == 0) {
        ff_store_pulled(job, point, channel, terms[0]);
    } else if (!ff_op_is_to_coords(job->op)) {
        ff_store_values(job, leaf.ndim, derivative, point, channel, terms);
    } else if (is_kept) {
        ff_load_values(job, leaf.ndim, derivative - 1, point, channel, values);
        ff_backward_to_point(leaf.ndim, derivative, terms, values, dx);
    } else {
        for (int d = 0; d < FF_MAX_DIM; d++) dx[d] = terms[d];
    }
}

FF_DEVICE void run_point(ff_leaf leaf, ff_kind kind, const ff_pushpull_args *args,
                         ff_general_shared *shared, ff_point point) {
    const ff_pushpull_job *job = &args->job;
    const bool scatters = kind == FF_KIND_PUSH || kind == FF_KIND_PUSH_GRADIENT;
    const int derivative =
        kind == FF_KIND_HESSIAN ? 2 : kind == FF_KIND_GRADIENT || kind == FF_KIND_PUSH_GRADIENT;
    ff_position pos = {FF_POINT_KEPT, {0}, {0}, {0}};
    ff_locate(leaf, job, &shared->affine, point, &pos);
    if (scatters && pos.status != FF_POINT_KEPT) return;
    ff_taps taps;
    ff_find_taps(leaf, job, derivative, &pos, &taps);
    ff_real dx[FF_MAX_DIM] = {0};
    FF_NO_UNROLL
    for (ff_index c = 0; c < (ff_index)job->field.channels; c++) {
        if (scatters) {
            scatter_point(leaf, derivative, args, point, &taps, c);
        } else {
            gather_point(leaf, kind, derivative, job, point, pos.status, &taps, c, dx);
        }
    }
    if (!scatters && derivative > 0 && ff_op_is_to_coords(job->op))
        ff_backward_to_coords(leaf.ndim, job, &shared->affine, point, pos.affine_input, dx,
                              args->parts ? &shared->thread[threadIdx.x].sum : NULL);
}

FF_DEVICE void run_tiles(ff_leaf leaf, ff_kind kind, const ff_pushpull_args *args) {
    ff_general_shared *shared = (ff_general_shared *)ff_shared_memory();
    const bool sums_affine = (kind == FF_KIND_GRADIENT || kind == FF_KIND_HESSIAN) && args->parts;
    const ff_matrix zero = {{{0}}};
    if (threadIdx.x == 0)
        ff_load_affine(&args->job, leaf.ndim, (ff_index)blockIdx.y, &shared->affine);
    if (sums_affine) shared->thread[threadIdx.x].sum = zero;
    __syncthreads();
    FF_FOR_EACH_TILE(tile, args) {
        ff_point point = {(ff_index)blockIdx.y, {0}};
        const ff_index end = ff_tile_start(&args->tiling, tile, (int)threadIdx.x, point.at);
        FF_NO_UNROLL
        for (; point.at[0] < end; point.at[0] += ff_tile_step(&args->tiling))
            run_point(leaf, kind, args, shared, point);
    }
    if (!sums_affine) return;
    __syncthreads();
    ff_sum_matrices(leaf.ndim, &shared->thread[0].sum, FF_BLOCK_THREADS, sizeof shared->thread[0],
                    &args->parts[blockIdx.y * gridDim.x + blockIdx.x]);
}

#define NAME(kind, ndim, order) FF_CUDA_NAME(general_##kind##_##ndim##d_##order)
#define DEFINE(kind, ndim, order)                           \
    FF_KERNEL(NAME(kind, ndim, order), 2, ff_pushpull_args, \
              run_tiles(FF_LEAF(ndim, order, ANY), FF_KIND_##kind, args))
#define ANY_ORDER(kind, ndim) DEFINE(kind, ndim, ANY)

/* Float32 has the fast kernels for its usual jobs. Float64 has a pull for each static order. */
#if FF_REAL_BITS == 32
FF_EACH_NDIM(ANY_ORDER, PULL)
FF_EACH_NDIM(ANY_ORDER, LABELS)
#define PULL_KERNEL(ndim, order) NAME(PULL, ndim, ANY)
#define LABELS_KERNEL(ndim) NAME(LABELS, ndim, ANY)
#else
FF_EACH_NDIM(FF_EACH_ORDER, DEFINE, PULL)
#define PULL_KERNEL(ndim, order) NAME(PULL, ndim, order)
#define LABELS_KERNEL(ndim) NULL
#endif
FF_EACH_NDIM(ANY_ORDER, GRADIENT)
FF_EACH_NDIM(ANY_ORDER, HESSIAN)
FF_EACH_NDIM(ANY_ORDER, PUSH)
FF_EACH_NDIM(ANY_ORDER, PUSH_GRADIENT)

#define SLOT(ndim, order, bound)                                                 \
    {{(ff_kernel)PULL_KERNEL(ndim, order), (ff_kernel)NAME(GRADIENT, ndim, ANY), \
      (ff_kernel)NAME(HESSIAN, ndim, ANY), (ff_kernel)LABELS_KERNEL(ndim),       \
      (ff_kernel)NAME(PUSH, ndim, ANY), (ff_kernel)NAME(PUSH_GRADIENT, ndim, ANY)}},
const ff_pushpull_leaf FF_CUDA_NAME(ff_general_leaves)[] = {FF_PUSHPULL_LEAVES(SLOT)};
