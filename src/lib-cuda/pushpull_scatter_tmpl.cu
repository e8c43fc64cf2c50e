/* pushpull: the kernels that add to the field. */
#include "pushpull_box.h"

/* A box pays where a point has several taps, and holds enough bits only for float32. */
#define HAS_BOX(order) (FF_REAL_BITS == 32 && (int)(order) != 0)

FF_DEVICE void scatter_tile(ff_leaf leaf, int derivative, const ff_pushpull_args *args,
                            const ff_matrix *affine, ff_index tile) {
    const ff_pushpull_job *job = &args->job;
    ff_walk walk = ff_walk_start(leaf.ndim, args, affine, tile);
    while (walk.left > 0) {
        ff_site site;
        const ff_point point = ff_walk_next(leaf, args, affine, &walk, &site);
        if (site.fate != FF_POINT_KEPT) continue;
        ff_taps taps;
        ff_find_taps(leaf, job, derivative, &site, &taps);
        FF_UNROLL_BY(1)
        for (ff_index c = 0; c < (ff_index)job->channels; c++) {
            ff_real terms[FF_MAX_DIM] = {0};
            ff_load_values(job, leaf.ndim, derivative, point, c, terms);
            ff_deposit_taps(leaf, derivative, args, &taps, c, terms);
        }
    }
}

/* Out of line, since its arrays are in local memory and few points come here. */
FF_DEVICE_OUTLINE void push_past_box(const ff_pushpull_args *args, ff_site site, ff_index channel,
                                     ff_real value) {
    const ff_leaf leaf = FF_LEAF(args->job.ndim, ANY, ANY);
    ff_taps taps;
    ff_find_taps(leaf, &args->job, 0, &site, &taps);
    ff_deposit_taps(leaf, 0, args, &taps, channel, &value);
}

FF_DEVICE void push_channel(ff_leaf leaf, const ff_pushpull_args *args, ff_scatter_shared *shared,
                            const ff_box *box, ff_index tile, ff_index channel) {
    const ff_pushpull_job *job = &args->job;
    const int exponent = ff_box_exponent(leaf.ndim, args, shared, tile, channel);
    ff_walk walk = ff_walk_start(leaf.ndim, args, &shared->affine, tile);
    while (walk.left > 0) {
        ff_real value = 0;
        ff_load_values(job, leaf.ndim, 0, walk.point, channel, &value);
        ff_site site = {FF_POINT_KEPT, {0}, {0}, {0}};
        ff_walk_next(leaf, args, &shared->affine, &walk, &site);
        if (site.fate != FF_POINT_KEPT || value == 0) continue;
        if (ff_box_takes(leaf, job, box, exponent, &site, (float)value)) {
            ff_box_add(leaf, job, shared, box, exponent, &site, (float)value);
        } else {
            push_past_box(args, site, channel, value);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) shared->largest = 0;
    ff_box_flush(leaf.ndim, args, shared, box, exponent, channel);
    __syncthreads();
}

FF_DEVICE void scatter(ff_leaf leaf, int derivative, const ff_pushpull_args *args) {
    ff_scatter_shared *shared = (ff_scatter_shared *)ff_shared_memory();
    ff_share_affine(leaf.ndim, &args->job, &shared->affine);
    for (ff_index tile = (ff_index)blockIdx.x; tile < (ff_index)args->tiling.total;
         tile += (ff_index)gridDim.x) {
        if (derivative > 0 || !HAS_BOX(leaf.order)) {
            scatter_tile(leaf, derivative, args, &shared->affine, tile);
            continue;
        }
        const ff_box box = ff_box_open(leaf, args, shared, tile);
        for (ff_index c = 0; c < (ff_index)args->job.channels; c++)
            push_channel(leaf, args, shared, &box, tile, c);
    }
}

#define SCATTER(name, derivative, blocks, ndim, order)                          \
    FF_KERNEL(FF_CUDA_NAME(name##_##ndim##d_##order), blocks, ff_pushpull_args, \
              scatter(FF_LEAF(ndim, order, ANY), derivative, args))

/* Push has a kernel for each order: a box is folded once, so the boundary need not be static. */
#define PUSH(name, ndim, order) \
    SCATTER(name, 0, FF_REAL_BITS + FF_INDEX_BITS > 64 ? 2 : 4, ndim, order)
#define PUSH_GRAD(name, ndim) SCATTER(name, 1, 2, ndim, ANY)
FF_EACH_NDIM(FF_EACH_ORDER, PUSH, push)
FF_EACH_NDIM(PUSH_GRAD, push_grad)

#define SLOT(ndim, order, bound)                               \
    {{(ff_kernel)FF_CUDA_NAME(push_##ndim##d_##order),         \
      (ff_kernel)FF_CUDA_NAME(push_grad_##ndim##d_ANY), NULL}, \
     HAS_BOX(FF_ORDER_##order)},
const ff_pushpull_leaf FF_CUDA_NAME(ff_scatter_leaves)[] = {FF_PUSHPULL_LEAVES(SLOT)};
