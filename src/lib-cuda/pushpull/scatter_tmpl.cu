/* pushpull: the fast kernels that add to the field. */
#include "box_sum.h"
#include "gather.h"

FF_DEVICE float load_value(const ff_pushpull_job *job, const char *values, ff_index channel) {
    return job->values.data
               ? ((const float *)values)[channel * (ff_index)job->values.channel_stride]
               : 1;
}

/* Global atomics are the bottleneck here, so the loops are not unrolled. */
FF_DEVICE void add_taps(ff_leaf leaf, const ff_pushpull_args *args, ff_stencil *stencil,
                        ff_index channel, float value) {
    const ff_tap *plane = stencil->tap[0], *row = stencil->tap[1], *tap = stencil->tap[2];
    const ff_index corner = ff_target_channel(args, channel) + stencil->corner;
    FF_NO_UNROLL
    for (int i = 0; i < ff_stencil_taps(leaf, 0); i++) {
        FF_NO_UNROLL
        for (int j = 0; j < ff_stencil_taps(leaf, 1); j++) {
            FF_NO_UNROLL
            for (int k = 0; k < ff_stencil_taps(leaf, 2); k++) {
                const float weight = plane->weight[0] * row->weight[0] * tap->weight[0];
                if (weight != 0)
                    ff_target_add(args, corner + plane->offset + row->offset + tap->offset,
                                  weight * value);
                FF_ROTATE(ff_tap, stencil->tap[2], ff_stencil_taps(leaf, 2));
            }
            FF_ROTATE(ff_tap, stencil->tap[1], ff_stencil_taps(leaf, 1));
        }
        FF_ROTATE(ff_tap, stencil->tap[0], ff_stencil_taps(leaf, 0));
    }
}

/* Adds straight to global memory, for the points that have a bit in `pending`. */
FF_DEVICE void scatter_directly(ff_kernel_spec spec, const ff_pushpull_args *args,
                                const ff_affine_shared *shared, ff_index tile, unsigned pending,
                                ff_index first_channel, ff_index end_channel) {
    const ff_pushpull_job *job = &args->job;
    const int64_t *wide = args->target.stride;
    const ff_index strides[FF_MAX_DIM] = {(ff_index)wide[0], (ff_index)wide[1], (ff_index)wide[2]};
    FF_NO_UNROLL
    for (ff_point_iterator it = ff_iterator_start(spec, args, shared, tile);
         ff_iterator_has_point(&it); ff_iterator_advance(spec, args, &it), pending >>= 1) {
        if (!(pending & 1)) continue;
        ff_dense_point dense = {{0}};
        ff_load_dense(spec, args, &it, &dense);
        const ff_sample sample =
            ff_settle_position(spec.leaf.ndim, args, ff_iterator_point(&it),
                               ff_estimate_position(spec, args, shared, &it, dense));
        if (sample.status != FF_POINT_KEPT) continue;
        ff_stencil stencil;
        ff_stencil_make(spec.leaf, 0, &sample, strides, &stencil);
        ff_stencil_fold(spec.leaf, 0, job, strides, &sample, &stencil);
        FF_NO_UNROLL
        for (ff_index c = first_channel; c < end_channel; c++) {
            const float value = load_value(job, it.values, c);
            add_taps(spec.leaf, args, &stencil, c, job->negate ? -value : value);
        }
    }
}

FF_DEVICE void load_values(const ff_pushpull_args *args, const char *values, unsigned pending,
                           ff_box_point *points) {
    FF_UNROLL
    for (int k = 0; k < FF_BOX_STEPS; k++) points[k].value = (float)(pending >> k & 1);
    if (!args->fast.has_values) return;
    FF_UNROLL
    for (int k = 0; k < FF_BOX_STEPS; k++) {
        if (pending >> k & 1) points[k].value = *ff_global_float(values);
        values = ff_step(values, (ff_index)args->fast.values_step, sizeof(float));
    }
}

/* Takes the first of the points, and moves on to the next. */
FF_DEVICE void add_to_box(ff_leaf leaf, const ff_box *box, ff_box_shared *shared, int exponent,
                          ff_box_point *points, int k, unsigned *refused) {
    if (ff_box_accepts(exponent, points)) {
        ff_box_add(leaf, box, shared, exponent, points);
    } else if (points->value != 0) {
        *refused |= 1U << k;
    }
    FF_ROTATE(ff_box_point, points, FF_BOX_STEPS);
}

/* Returns a bit for each point that the box refuses. All the block's threads must call this. */
FF_DEVICE unsigned scatter_through_box(ff_leaf leaf, const ff_pushpull_args *args,
                                       const ff_box *box, ff_box_shared *shared, ff_index channel,
                                       ff_box_point *points) {
    ff_box_clear(box, shared);
    const int exponent = ff_box_exponent(shared, points);
    unsigned refused = 0;
    FF_REPEAT(leaf.order == 1, FF_BOX_STEPS,
              add_to_box(leaf, box, shared, exponent, points, repeat, &refused))
    __syncthreads();
    if (threadIdx.x == 0) shared->largest = 0;
    ff_box_flush(leaf.ndim, args, box, shared, exponent, channel);
    return refused;
}

/* The part of a tile that comes next: some of each thread's points, from one channel on. */
typedef struct {
    int first_step, steps;
    ff_index channel;
} tile_part;

/* What is left for scatter_directly: a bit for each point, in the channels before `end_channel`. */
typedef struct {
    unsigned points;
    ff_index first_channel, end_channel;
} leftovers;

/* Scatters a part's channels until the box refuses some point, so that nothing is kept in registers
 * while that point is scattered. It takes no channel if a smaller part may fit in a box and this
 * one does not. All the block's threads must call this. */
FF_DEVICE leftovers scatter_channels(ff_kernel_spec spec, const ff_pushpull_args *args,
                                     ff_box_shared *shared, ff_point_iterator it, tile_part part) {
    const ff_index channels = (ff_index)args->target.channels;
    ff_box_point points[FF_BOX_STEPS] = {{0, {0}, 0}};
    ff_first_taps first;
    const unsigned pending = ff_box_locate(spec, args, &shared->affine, it, points, &first);
    const ff_index channel_stride = (ff_index)args->job.values.channel_stride;
    const char *values = ff_step(it.values, part.channel * channel_stride, sizeof(float));
    load_values(args, values, pending, points);
    const ff_box box = ff_box_open(spec.leaf, args, shared, &first, points);
    leftovers rest = {pending, part.channel, channels};
    if (box.rows == 0) {
        __syncthreads();
        const leftovers none = {0, part.channel, part.channel};
        const float load = ff_box_load(&box);
        return load > 1 && load <= (float)part.steps ? none : rest;
    }
    FF_NO_UNROLL
    for (;; rest.first_channel++) {
        rest.points =
            scatter_through_box(spec.leaf, args, &box, shared, rest.first_channel, points);
        rest.end_channel = rest.first_channel + 1;
        if (__syncthreads_or(rest.points != 0) || rest.end_channel == channels) return rest;
        values = ff_step(values, channel_stride, sizeof(float));
        load_values(args, values, pending, points);
    }
}

/* An iterator over the part's points alone. With none, it stays at a point that can be read. */
FF_DEVICE ff_point_iterator start_part(ff_kernel_spec spec, const ff_pushpull_args *args,
                                       const ff_affine_shared *shared, ff_index tile,
                                       tile_part part) {
    ff_point_iterator it = ff_iterator_start(spec, args, shared, tile);
    const int start = it.at[0] + part.first_step * args->fast.step;
    it.end = start < it.end ? min(it.end, start + part.steps * args->fast.step) : 0;
    FF_NO_UNROLL
    while (it.end > 0 && it.at[0] < start) ff_iterator_advance(spec, args, &it);
    return it;
}

/* Returns false after the tile's last part. */
FF_DEVICE bool advance_part(ff_index channels, ff_index end_channel, tile_part *part) {
    if (end_channel == part->channel) part->steps /= 2;
    part->channel = end_channel;
    if (end_channel < channels) return true;
    part->channel = 0;
    part->first_step += part->steps;
    return part->first_step < FF_BOX_STEPS;
}

FF_DEVICE void scatter_tile(ff_kernel_spec spec, const ff_pushpull_args *args,
                            ff_affine_shared *shared, ff_index tile) {
    const ff_kernel_spec push = ff_spec_make(FF_KIND_PUSH, spec.source, spec.leaf);
    const ff_index channels = (ff_index)args->target.channels;
    ff_point_iterator it = ff_iterator_start(spec, args, shared, tile);
    if (spec.kind == FF_KIND_BACKWARD) ff_gather_points(spec, args, shared, it);
    FF_NO_UNROLL
    for (tile_part part = {0, FF_BOX_STEPS, 0};; it = start_part(push, args, shared, tile, part)) {
        leftovers rest = {UINT32_MAX, 0, channels};
        if (spec.leaf.order > 0)
            rest = scatter_channels(push, args, (ff_box_shared *)shared, it, part);
        FF_HIDE_INDEX(tile); /* or one iterator is kept throughout */
        if (rest.points)
            scatter_directly(push, args, shared, tile, rest.points << part.first_step,
                             rest.first_channel, rest.end_channel);
        if (!advance_part(channels, rest.end_channel, &part)) return;
        FF_HIDE_INDEX(tile);
    }
}

FF_DEVICE __attribute__((unused)) void scatter(ff_kernel_spec spec, const ff_pushpull_args *args) {
    ff_affine_shared *shared = (ff_affine_shared *)ff_shared_memory();
    ff_begin_tiles(spec, args, shared);
    FF_FOR_EACH_TILE(tile, args) scatter_tile(spec, args, shared, tile);
    ff_end_tiles(spec, args, shared);
}

/* A box is folded once, so a static boundary helps only the gather of a backward pass. Above order
 * 1, that gather needs too many registers to share a kernel. */
#if FF_TUNED(1, 0)
#define KERNELS(X)                                               \
    FF_2D_AND_3D(FF_STATIC_ORDERS, FF_ANY_BOUND, X, PUSH, DENSE) \
    FF_2D_AND_3D(FF_ALL_ORDERS, FF_ANY_BOUND, X, PUSH, ANY)      \
    FF_LINEAR(FF_STATIC_BOUNDS, X, BACKWARD, DENSE, 3)           \
    FF_2D_AND_3D(FF_LINEAR, FF_ANY_BOUND, X, BACKWARD, DENSE)    \
    FF_STATIC_ORDERS(FF_ANY_BOUND, X, PUSH, ANY, 1)
#elif FF_REAL_BITS == 32
#define KERNELS(X) FF_STATIC_ORDERS(FF_ANY_BOUND, X, PUSH, ANY, 3)
#else
#define KERNELS(X)
#endif

#define DEFINE(kind, source, ndim, order, bound)                                                   \
    FF_DEFINE_FAST_KERNEL(scatter, FF_INDEX_BITS == 64 || (order) > 3 ? 2 : 3, kind, source, ndim, \
                          order, bound)
KERNELS(DEFINE)
const ff_fast_kernel FF_CUDA_NAME(ff_fast_scatters)[] = {KERNELS(FF_LIST_FAST_KERNEL){NULL}};
