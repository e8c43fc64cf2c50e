/* pushpull: the kernels that read the field. */
#include "matrix_sum.h"
#include "pushpull_walk.h"

FF_DEVICE bool is_interior(ff_leaf leaf, const ff_pushpull_job *job, const ff_site *site) {
    bool interior = true;
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        interior &=
            site->first[d] >= 0 && site->first[d] < (ff_index)job->axis[d].size - leaf.order;
    return interior;
}

/* Four adjacent floats always hold an aligned pair, so three loads fetch them and nothing else. */
FF_DEVICE float weigh_four(const float *row, bool odd, const ff_real *weight) {
    const float *aligned = row + odd;
    const float2 pair = *(const float2 *)aligned;
    const float after = aligned[2], other = aligned[odd ? -1 : 3];
    return (float)(weight[0] * (odd ? other : pair.x) + weight[1] * (odd ? pair.x : pair.y) +
                   weight[2] * (odd ? pair.y : after) + weight[3] * (odd ? after : other));
}

/* ff_gather for the value at an interior cubic point, where job->field has rows of pairs. */
FF_DEVICE ff_real gather_pairs(int ndim, const ff_pushpull_job *job, const ff_taps *taps,
                               const ff_real *field) {
    const float *corner = (const float *)field + ff_tap_offset(job, taps, 0, 0, 0);
    const bool odd = (uintptr_t)corner & sizeof(float);
    const int planes = ndim == 3 ? 4 : 1;
    ff_real value = 0;
    FF_UNROLL
    for (int i = 0; i < planes; i++) {
        ff_real plane = 0;
        FF_UNROLL
        for (int j = 0; j < 4; j++) {
            const ff_index row =
                i * (ff_index)job->field.axis[0] + j * (ff_index)job->field.axis[ndim - 2];
            plane += taps->weight[ndim - 2][0][j] *
                     weigh_four(corner + row, odd, taps->weight[ndim - 1][0]);
        }
        value += ndim == 3 ? taps->weight[0][0][i] * plane : plane;
    }
    return value;
}

FF_DEVICE bool loads_pairs(ff_leaf leaf, int derivative, const ff_view *field) {
    return FF_REAL_BITS == 32 && derivative == 0 && leaf.ndim > 1 && leaf.order == 3 &&
           leaf.bound == FF_BOUND_NONE && field->axis[leaf.ndim - 1] == 1 &&
           field->axis[leaf.ndim - 2] % 2 == 0 && field->axis[0] % 2 == 0;
}

FF_DEVICE bool reaches_coords(int derivative, const ff_pushpull_job *job) {
    return derivative > 0 && ff_op_reaches_coords(job->op);
}

/* Stores one channel's terms, or adds what they contribute to dx. */
FF_DEVICE void use_terms(int ndim, int derivative, const ff_pushpull_job *job, ff_point point,
                         ff_index channel, const ff_real *terms, ff_real *dx) {
    if (reaches_coords(derivative, job)) {
        ff_real values[FF_MAX_TERMS] = {0};
        ff_load_values(job, ndim, derivative - 1, point, channel, values);
        ff_chain(ndim, derivative, terms, values, dx);
    } else {
        ff_store_values(job, ndim, derivative, point, channel, terms);
    }
}

FF_DEVICE void gather_channels(ff_leaf leaf, int derivative, const ff_pushpull_job *job,
                               ff_point point, const ff_site *site, ff_real *dx) {
    ff_taps taps;
    ff_find_taps(leaf, job, derivative, site, &taps);
    FF_UNROLL_BY(1)
    for (ff_index c = 0; c < (ff_index)job->channels; c++) {
        const ff_real *field = ff_field_channel(job, point.batch, c);
        ff_real terms[FF_MAX_TERMS] = {0};
        if (loads_pairs(leaf, derivative, &job->field)) {
            terms[0] = gather_pairs(leaf.ndim, job, &taps, field);
        } else {
            ff_gather(leaf, job, derivative, &taps, field, terms);
        }
        use_terms(leaf.ndim, derivative, job, point, c, terms, dx);
    }
}

FF_DEVICE void fill_channels(int ndim, int derivative, const ff_pushpull_job *job, ff_point point,
                             ff_fate fate, ff_real *dx) {
    if (fate == FF_POINT_DROPPED && reaches_coords(derivative, job)) return;
    ff_real terms[FF_MAX_TERMS];
    for (int t = 0; t < FF_MAX_TERMS; t++) terms[t] = ff_fate_value(job, fate);
    FF_UNROLL_BY(1)
    for (ff_index c = 0; c < (ff_index)job->channels; c++)
        use_terms(ndim, derivative, job, point, c, terms, dx);
}

FF_DEVICE void return_gradient(ff_leaf leaf, const ff_pushpull_job *job, ff_gather_shared *shared,
                               ff_point point, const ff_real *dx) {
    if (ff_coords_are_plain(job) && !job->accumulate) {
        FF_UNROLL
        for (int d = 0; d < leaf.ndim; d++)
            ((ff_real *)job->d_coords.data)[ff_component_offset(job, &job->d_coords, point, d)] =
                dx[d];
        return;
    }
    ff_site site; /* found again, so that its source takes no registers during the gather */
    ff_locate(leaf, job, &shared->affine, point, &site);
    ff_return_gradient(leaf.ndim, job, &shared->affine, point, site.source, dx,
                       &shared->thread[threadIdx.x].sum);
}

FF_DEVICE void gather_tile(ff_leaf leaf, int derivative, const ff_pushpull_args *args,
                           ff_gather_shared *shared, ff_index tile) {
    const ff_pushpull_job *job = &args->job;
    ff_walk walk = ff_walk_start(leaf.ndim, args, &shared->affine, tile);
    while (walk.left > 0) {
        ff_site site;
        const ff_point point = ff_walk_next(leaf, args, &shared->affine, &walk, &site);
        ff_real dx[FF_MAX_DIM] = {0};
        if (site.fate != FF_POINT_KEPT) {
            fill_channels(leaf.ndim, derivative, job, point, site.fate, dx);
        } else if (leaf.order != FF_ORDER_ANY && is_interior(leaf, job, &site)) {
            gather_channels(ff_unbounded(leaf), derivative, job, point, &site, dx);
        } else {
            gather_channels(leaf, derivative, job, point, &site, dx);
        }
        if (reaches_coords(derivative, job)) return_gradient(leaf, job, shared, point, dx);
    }
}

FF_DEVICE void gather(ff_leaf leaf, int derivative, const ff_pushpull_args *args) {
    ff_gather_shared *shared = (ff_gather_shared *)ff_shared_memory();
    const bool sums_affine = derivative > 0 && args->parts;
    ff_share_affine(leaf.ndim, &args->job, &shared->affine);
    if (sums_affine) {
        const ff_matrix zero = {{{0}}};
        shared->thread[threadIdx.x].sum = zero;
    }
    for (ff_index tile = (ff_index)blockIdx.x; tile < (ff_index)args->tiling.total;
         tile += (ff_index)gridDim.x)
        gather_tile(leaf, derivative, args, shared, tile);
    if (!sums_affine) return;
    __syncthreads();
    ff_sum_matrices(leaf.ndim, &shared->thread[0].sum, FF_BLOCK_THREADS, sizeof shared->thread[0],
                    &args->parts[blockIdx.y * gridDim.x + blockIdx.x]);
}

/* Few taps need few registers, and many threads to hide the wait for memory. */
#define BLOCKS(order, few_taps, many_taps)                       \
    (FF_REAL_BITS + FF_INDEX_BITS > 64                ? 2        \
     : FF_ORDER_##order == 0 || FF_ORDER_##order == 1 ? few_taps \
                                                      : many_taps)
#define GATHER(name, derivative, blocks, ndim, order, bound)                              \
    FF_KERNEL(FF_CUDA_NAME(name##_##ndim##d_##order##_##bound), blocks, ff_pushpull_args, \
              gather(FF_LEAF(ndim, order, bound), derivative, args))

/* Pull has a kernel for each leaf, first derivatives one for each order, and second ones share. */
#define PULL(ndim, order, bound) GATHER(pull, 0, BLOCKS(order, 5, 3), ndim, order, bound)
#define GRAD(bound, ndim, order) GATHER(grad, 1, BLOCKS(order, 4, 2), ndim, order, bound)
#define HESS(order, bound, ndim) GATHER(hess, 2, 2, ndim, order, bound)
FF_PUSHPULL_LEAVES(PULL)
FF_EACH_NDIM(FF_EACH_ORDER, GRAD, ANY)
FF_EACH_NDIM(HESS, ANY, ANY)

#define SLOT(ndim, order, bound)                                 \
    {{(ff_kernel)FF_CUDA_NAME(pull_##ndim##d_##order##_##bound), \
      (ff_kernel)FF_CUDA_NAME(grad_##ndim##d_##order##_ANY),     \
      (ff_kernel)FF_CUDA_NAME(hess_##ndim##d_ANY_ANY)},          \
     false},
const ff_pushpull_leaf FF_CUDA_NAME(ff_gather_leaves)[] = {FF_PUSHPULL_LEAVES(SLOT)};
