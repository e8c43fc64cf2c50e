/* pushpull: the kernels that read the field. */
#include "iterator.h"
#include "kernels/pushpull/labels.h"
#include "matrix_sum.h"

/* Four adjacent floats always hold an aligned pair, so three loads fetch them and nothing else.
 * The middle weights of a cubic are never 0. */
FF_DEVICE float weighted_sum4(const float *field, ff_index row, bool odd, const ff_real *weight) {
    const float *aligned = &field[(ff_index)((ff_unsigned)row + odd)];
    const float2 pair = *(const float2 *)aligned;
    const float after = aligned[2], other = aligned[odd ? -1 : 3];
    ff_real sum = weight[1] * (odd ? pair.x : pair.y) + weight[2] * (odd ? pair.y : after);
    ff_add_weighted(&sum, weight[0], odd ? other : pair.x);
    ff_add_weighted(&sum, weight[3], odd ? after : other);
    return (float)sum;
}

/* ff_gather for the value at an interior cubic point, where loads_pairs() holds. */
FF_DEVICE ff_real gather_pairs(int ndim, const ff_pushpull_job *job, const ff_taps *taps,
                               const ff_real *field) {
    const bool odd = (uintptr_t)(field + ff_tap_offset(job, taps, 0, 0, 0)) & sizeof(float);
    const int planes = ndim == 3 ? 4 : 1;
    ff_real value = 0;
    FF_UNROLL
    for (int i = 0; i < planes; i++) {
        ff_real plane = 0;
        FF_UNROLL
        for (int j = 0; j < 4; j++) {
            const ff_index row =
                ndim == 3 ? ff_tap_offset(job, taps, i, j, 0) : ff_tap_offset(job, taps, j, 0, 0);
            ff_add_weighted(
                &plane, taps->weight[ndim - 2][0][j],
                weighted_sum4((const float *)field, row, odd, taps->weight[ndim - 1][0]));
        }
        ff_add_weighted(&value, ndim == 3 ? taps->weight[0][0][i] : 1, plane);
    }
    return value;
}

FF_DEVICE bool loads_pairs(ff_kernel_spec spec, const ff_operand *field) {
    const int ndim = spec.leaf.ndim;
    return FF_REAL_BITS == 32 && spec.derivative == 0 && ndim > 1 && spec.leaf.order == 3 &&
           spec.leaf.bound == FF_BOUND_NONE && field->stride[ndim - 1] == 1 &&
           field->stride[ndim - 2] % 2 == 0 && field->stride[0] % 2 == 0;
}

FF_DEVICE bool is_to_coords(int derivative, const ff_pushpull_job *job) {
    return derivative > 0 && ff_op_is_to_coords(job->op);
}

/* Stores one channel's terms, or adds what they contribute to dx. */
FF_DEVICE void use_terms(int ndim, int derivative, const ff_pushpull_job *job, ff_point point,
                         ff_index channel, const ff_real *terms, ff_real *dx) {
    if (is_to_coords(derivative, job)) {
        ff_real values[FF_MAX_TERMS] = {0};
        ff_load_values(job, ndim, derivative - 1, point, channel, values);
        ff_backward_to_point(ndim, derivative, terms, values, dx);
    } else {
        ff_store_values(job, ndim, derivative, point, channel, terms);
    }
}

/* Otherwise nvcc finds every tap's address before the loop over channels, and runs out of
 * registers. */
FF_DEVICE void hide_indices(ff_leaf leaf, ff_taps *taps) {
    FF_UNROLL
    for (int d = 0; d < leaf.ndim; d++)
        for (int k = 0; k <= leaf.order; k++) FF_HIDE_INDEX(taps->index[d][k]);
}

/* With few taps, it pays to specialise the gather for each type. */
FF_DEVICE ff_real gather_typed(ff_leaf leaf, const ff_pushpull_job *job, const ff_taps *taps,
                               const void *field) {
    ff_real value[FF_MAX_TERMS] = {0};
    if (leaf.order == FF_ORDER_ANY) {
        ff_gather(leaf, job, 0, taps, job->field_type, field, value);
        return value[0];
    }
#define GATHER(unused, type)                          \
    if (leaf.order <= 1 && job->field_type == (type)) \
        ff_gather(leaf, job, 0, taps, type, field, value);
    FF_EACH_COMPACT(GATHER, ~)
#undef GATHER
    if (leaf.order > 1 || job->field_type == FF_REAL)
        ff_gather(leaf, job, 0, taps, FF_REAL, field, value);
    return value[0];
}

FF_DEVICE void pull_typed_channel(ff_kernel_spec spec, const ff_pushpull_job *job, ff_point point,
                                  ff_taps *taps, ff_index c) {
    const void *field = ff_voxels(job, job->field_type, point.batch, c);
    FF_HIDE_GLOBAL(field);
    hide_indices(spec.leaf, taps);
    if (spec.kind == FF_KIND_LABELS) {
        ff_store_label(job, point, c, ff_vote(spec.leaf, job, taps, field));
    } else {
        ff_store_pulled(job, point, c, gather_typed(spec.leaf, job, taps, field));
    }
}

FF_DEVICE void gather_channels(ff_kernel_spec spec, const ff_pushpull_job *job, ff_point point,
                               const ff_position *pos, ff_real *dx) {
    ff_taps taps;
    ff_find_taps(spec.leaf, job, spec.derivative, pos, &taps);
    ff_index c = 0;
    FF_NO_UNROLL
    do {
        if (spec.kind > FF_KIND_HESSIAN) {
            pull_typed_channel(spec, job, point, &taps, c);
            continue;
        }
        const ff_real *field = ff_field_channel(job, point.batch, c);
        FF_HIDE_GLOBAL(field);
        hide_indices(spec.leaf, &taps);
        ff_real terms[FF_MAX_TERMS] = {0};
        if (loads_pairs(spec, &job->field)) {
            terms[0] = gather_pairs(spec.leaf.ndim, job, &taps, field);
        } else {
            ff_gather(spec.leaf, job, spec.derivative, &taps, FF_REAL, field, terms);
        }
        use_terms(spec.leaf.ndim, spec.derivative, job, point, c, terms, dx);
    } while (++c < (ff_index)job->field.channels);
}

FF_DEVICE void fill_channels(ff_kernel_spec spec, const ff_pushpull_job *job, ff_point point,
                             ff_point_status status, ff_real *dx) {
    if (is_to_coords(spec.derivative, job)) {
        for (int d = 0; d < FF_MAX_DIM; d++) dx[d] = status == FF_POINT_DROPPED ? 0 : (ff_real)NAN;
        return;
    }
    ff_real terms[FF_MAX_TERMS];
    for (int t = 0; t < FF_MAX_TERMS; t++) terms[t] = ff_fill_value(job, status);
    FF_NO_UNROLL
    for (ff_index c = 0; c < (ff_index)job->field.channels; c++) {
        if (spec.kind == FF_KIND_LABELS) {
            ff_store_label(job, point, c, ff_fill_label(job, status));
        } else if (spec.kind > FF_KIND_HESSIAN) {
            ff_store_pulled(job, point, c, terms[0]);
        } else {
            ff_store_values(job, spec.leaf.ndim, spec.derivative, point, c, terms);
        }
    }
}

FF_DEVICE void backward_to_coords(ff_kernel_spec spec, const ff_pushpull_job *job,
                                  ff_gather_shared *shared, ff_point point, const ff_real *dx) {
    if (spec.source == FF_SOURCE_DENSE) {
        FF_UNROLL
        for (int d = 0; d < spec.leaf.ndim; d++) {
            float *gradient = ff_dense_component(job, &job->d_coords, point, d);
            const ff_real scaled = dx[d] * (ff_real)job->axis[d].scale;
            *gradient = (float)(job->adds ? *gradient + scaled : scaled);
        }
        return;
    }
    ff_position pos; /* recomputed, so that affine_input holds no registers during the gather */
    ff_locate(spec.leaf, job, &shared->affine, point, &pos);
    ff_backward_to_coords(spec.leaf.ndim, job, &shared->affine, point, pos.affine_input, dx,
                          &shared->thread[threadIdx.x].sum);
}

FF_DEVICE void gather_tile(ff_kernel_spec spec, const ff_pushpull_args *args,
                           ff_gather_shared *shared, ff_index tile) {
    const ff_pushpull_job *job = &args->job;
    ff_point_iterator it = ff_iterator_start(spec, args, &shared->affine, tile);
    FF_NO_UNROLL
    while (ff_iterator_has_next(&it)) {
        ff_position pos;
        const ff_point point = ff_iterator_next(spec, args, &shared->affine, &it, &pos);
        ff_real dx[FF_MAX_DIM] = {0};
        if (pos.status != FF_POINT_KEPT) {
            fill_channels(spec, job, point, pos.status, dx);
        } else if (spec.source != FF_SOURCE_ANY && ff_is_interior(spec.leaf, job, &pos, 0)) {
            gather_channels(ff_spec_make(ff_unbounded(spec.leaf), spec.source, spec.kind), job,
                            point, &pos, dx);
        } else {
            gather_channels(spec, job, point, &pos, dx);
        }
        if (is_to_coords(spec.derivative, job)) backward_to_coords(spec, job, shared, point, dx);
    }
}

FF_DEVICE void gather(ff_kernel_spec spec, const ff_pushpull_args *args) {
    ff_gather_shared *shared = (ff_gather_shared *)ff_shared_memory();
    const bool sums_affine = spec.derivative > 0 && spec.source != FF_SOURCE_DENSE && args->parts;
    ff_load_shared_affine(spec, &args->job, &shared->affine);
    if (sums_affine) {
        const ff_matrix zero = {{{0}}};
        shared->thread[threadIdx.x].sum = zero;
    }
    FF_NO_UNROLL
    for (ff_index tile = (ff_index)blockIdx.x; tile < (ff_index)args->tiling.total;
         tile += (ff_index)gridDim.x)
        gather_tile(spec, args, shared, tile);
    if (!sums_affine) return;
    __syncthreads();
    ff_sum_matrices(spec.leaf.ndim, &shared->thread[0].sum, FF_BLOCK_THREADS,
                    sizeof shared->thread[0], &args->parts[blockIdx.y * gridDim.x + blockIdx.x]);
}

/* Kernels with few taps need few registers, and many resident threads to hide memory latency. */
#define BLOCKS(order, few_taps, many_taps) \
    (FF_INDEX_BITS == 64 ? 2 : FF_ORDER_##order <= 1 ? (few_taps) : (many_taps))

/* The rarer an operation is, the more leaves share its kernel. */
#define ANY_SOURCE(name, derivative, ndim, order) \
    FF_DEFINE_SPEC_KERNEL(gather, name, derivative, 2, ndim, order, ANY, ANY)
FF_EACH_NDIM(FF_EACH_ORDER, ANY_SOURCE, pull, 0)
FF_EACH_NDIM(FF_EACH_TUNED_ORDER, ANY_SOURCE, grad, 1)
FF_EACH_NDIM(FF_ANY_ORDER, ANY_SOURCE, hess, 2)

#define DENSE_PULL(ndim, order, bound)                                                           \
    FF_DEFINE_SPEC_KERNEL(gather, pull, 0,                                                       \
                          BLOCKS(order, 5, (int)FF_BOUND_##bound == FF_BOUND_ANY ? 2 : 3), ndim, \
                          order, bound, DENSE)
#define AFFINE_PULL(bound, ndim, order) \
    FF_DEFINE_SPEC_KERNEL(gather, pull, 0, BLOCKS(order, 5, 3), ndim, order, bound, AFFINE)
#define DENSE_GRAD(bound, ndim, order) \
    FF_DEFINE_SPEC_KERNEL(gather, grad, 1, BLOCKS(order, 4, 2), ndim, order, bound, DENSE)
#if FF_TUNED(1, 0)
FF_EACH_NDIM(FF_STATIC_ORDERS, FF_EACH_BOUND, DENSE_PULL)
FF_EACH_NDIM(FF_STATIC_ORDERS, AFFINE_PULL, ANY)
FF_EACH_NDIM(FF_STATIC_ORDERS, DENSE_GRAD, ANY)
#endif

/* Other types and labels have run-time kernels, and in the tuned variant these too. */
#define COMPACT_PULL(source, ndim, order)                                                          \
    FF_DEFINE_SPEC_KERNEL(gather, compact, FF_KIND_COMPACT, BLOCKS(order, 4, 2), ndim, order, ANY, \
                          source)
#define LABELS(source, ndim, order)                  \
    FF_IF_LOW(order, FF_DEFINE_SPEC_KERNEL, NOTHING) \
    (gather, labels, FF_KIND_LABELS, 3, ndim, order, ANY, source)
#define NOTHING(...)
#define EACH_SOURCE(X, order) \
    X(ANY, 2, order)          \
    X(DENSE, 2, order) X(AFFINE, 2, order) X(ANY, 3, order) X(DENSE, 3, order) X(AFFINE, 3, order)
#if FF_REAL_BITS == 32
FF_EACH_NDIM(FF_ANY_ORDER, ANY_SOURCE, compact, FF_KIND_COMPACT)
FF_EACH_NDIM(FF_ANY_ORDER, ANY_SOURCE, labels, FF_KIND_LABELS)
#define RUN_TIME(name, ndim, order) \
    { FF_SPEC_KERNEL(name, ndim, ANY, ANY, ANY) }
#else
#define RUN_TIME(name, ndim, order) \
    { NULL }
#endif
#if FF_TUNED(1, 0)
FF_STATIC_ORDERS(EACH_SOURCE, COMPACT_PULL)
FF_STATIC_ORDERS(EACH_SOURCE, LABELS)
#endif

#define BY_SOURCE(name, ndim, order)                        \
    {                                                       \
        FF_SPEC_KERNEL(name, ndim, order, ANY, ANY),        \
            FF_TUNED_KERNEL(name, ndim, order, ANY, DENSE), \
            FF_TUNED_KERNEL(name, ndim, order, ANY, AFFINE) \
    }
#define TYPED_1D RUN_TIME
#define TYPED_2D FF_TUNED(BY_SOURCE, RUN_TIME)
#define TYPED_3D TYPED_2D
#define TYPED_SLOTS(ndim, order)                                           \
    TYPED_##ndim##D(compact, ndim, order), RUN_TIME(compact, ndim, order), \
        FF_IF_LOW(order, TYPED_##ndim##D, RUN_TIME)(labels, ndim, order)
#define SLOT(ndim, order, bound)                                   \
    {{{FF_SPEC_KERNEL(pull, ndim, order, ANY, ANY),                \
       FF_TUNED_KERNEL(pull, ndim, order, bound, DENSE),           \
       FF_TUNED_KERNEL(pull, ndim, order, ANY, AFFINE)},           \
      {FF_SPEC_KERNEL(grad, ndim, FF_TUNED(order, ANY), ANY, ANY), \
       FF_TUNED_KERNEL(grad, ndim, order, ANY, DENSE)},            \
      {FF_SPEC_KERNEL(hess, ndim, ANY, ANY, ANY)},                 \
      TYPED_SLOTS(ndim, order)},                                   \
     false},
const ff_pushpull_leaf FF_CUDA_NAME(ff_gather_leaves)[] = {FF_PUSHPULL_LEAVES(SLOT)};
