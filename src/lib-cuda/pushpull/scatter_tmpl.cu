/* pushpull: the kernels that add to the field. */
#include "box.h"

FF_DEVICE void scatter_tile(ff_kernel_spec spec, const ff_pushpull_args *args,
                            const ff_matrix *affine, ff_index tile) {
    const ff_pushpull_job *job = &args->job;
    ff_point_iterator it = ff_iterator_start(spec, args, affine, tile);
    FF_NO_UNROLL
    while (ff_iterator_has_next(&it)) {
        ff_position pos;
        const ff_point point = ff_iterator_next(spec, args, affine, &it, &pos);
        if (pos.status != FF_POINT_KEPT) continue;
        ff_taps taps;
        ff_find_taps(spec.leaf, job, spec.derivative, &pos, &taps);
        FF_NO_UNROLL
        for (ff_index c = 0; c < (ff_index)job->field.channels; c++) {
            ff_real terms[FF_MAX_DIM] = {0};
            ff_load_values(job, spec.leaf.ndim, spec.derivative, point, c, terms);
            ff_global_add_taps(spec.leaf, spec.derivative, args, &taps, c, terms);
        }
    }
}

FF_DEVICE void push_channel(ff_kernel_spec spec, const ff_pushpull_args *args,
                            ff_scatter_shared *shared, const ff_box *box, ff_index tile,
                            ff_index channel) {
    const ff_pushpull_job *job = &args->job;
    const ff_leaf leaf = spec.leaf;
    const int exponent = ff_box_exponent(leaf.ndim, args, shared, tile, channel);
    ff_point_iterator it = ff_iterator_start(spec, args, &shared->affine, tile);
    FF_NO_UNROLL
    while (ff_iterator_has_next(&it)) {
        ff_real value = 0;
        ff_load_values(job, leaf.ndim, 0, it.point, channel, &value);
        ff_position pos;
        ff_iterator_next(spec, args, &shared->affine, &it, &pos);
        if (pos.status != FF_POINT_KEPT || value == 0) continue;
        if (ff_box_accepts(leaf, job, box, exponent, &pos, (float)value)) {
            ff_box_add(leaf, job, shared, box, exponent, &pos, (float)value);
        } else {
            ff_taps taps;
            ff_find_taps(leaf, job, 0, &pos, &taps);
            ff_global_add_taps(leaf, 0, args, &taps, channel, &value);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) shared->largest = 0;
    ff_box_flush(leaf.ndim, args, shared, box, exponent, channel);
    __syncthreads();
}

/* A box is faster only where a point has several taps, and has enough bits only for float32. */
#define HAS_BOX(order) (FF_REAL_BITS == 32 && (int)(order) != 0)

FF_DEVICE void scatter(ff_kernel_spec spec, const ff_pushpull_args *args) {
    ff_scatter_shared *shared = (ff_scatter_shared *)ff_shared_memory();
    ff_load_shared_affine(spec, &args->job, &shared->affine);
    FF_NO_UNROLL
    for (ff_index tile = (ff_index)blockIdx.x; tile < (ff_index)args->tiling.total;
         tile += (ff_index)gridDim.x) {
        if (spec.derivative > 0 || !HAS_BOX(spec.leaf.order)) {
            scatter_tile(spec, args, &shared->affine, tile);
            continue;
        }
        const ff_box box = ff_box_open(spec, args, shared, tile);
        FF_NO_UNROLL
        for (ff_index c = 0; c < (ff_index)args->job.field.channels; c++)
            push_channel(spec, args, shared, &box, tile, c);
    }
}

/* A box is folded once and global atomics are slow, so no scatter gains from a static boundary. */
#define PUSH(name, derivative, source, ndim, order)                                            \
    FF_DEFINE_SPEC_KERNEL(scatter, name, derivative, FF_TUNED(FF_INDEX_BITS == 32 ? 4 : 2, 2), \
                          ndim, order, ANY, source)
FF_EACH_NDIM(FF_EACH_TUNED_ORDER, PUSH, push, 0, ANY)
FF_EACH_NDIM(FF_ANY_ORDER, PUSH, push_grad, 1, ANY)
#if FF_TUNED(1, 0)
FF_EACH_NDIM(FF_STATIC_ORDERS, PUSH, push, 0, DENSE)
#endif

#define SLOT(ndim, order, bound)                                   \
    {{{FF_SPEC_KERNEL(push, ndim, FF_TUNED(order, ANY), ANY, ANY), \
       FF_TUNED_KERNEL(push, ndim, order, ANY, DENSE)},            \
      {FF_SPEC_KERNEL(push_grad, ndim, ANY, ANY, ANY)}},           \
     HAS_BOX(FF_TUNED(FF_ORDER_##order, FF_ORDER_ANY))},
const ff_pushpull_leaf FF_CUDA_NAME(ff_scatter_leaves)[] = {FF_PUSHPULL_LEAVES(SLOT)};
