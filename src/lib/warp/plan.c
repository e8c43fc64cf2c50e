#include "plan.h"

#include <string.h>

/* A chain must shrink an axis by more than this to be antialiased. */
#define MIN_SHRINKING 1.001

/* A coordinate that is outside every image. */
#define OUTSIDE (-1.0)

enum {
    TINY_VOLUME = 4096,
    MASK_BYTES = 2 * sizeof(double) /* for each point: a sampled value, and a sampled mask */
};

static bool is_whole(const double row[4]) {
    return row[0] == rint(row[0]) && row[1] == rint(row[1]) && row[2] == rint(row[2]) &&
           row[3] == rint(row[3]);
}

/* An axis of one voxel takes order 0. So does one that is sampled only at its voxels, where any
 * order gives their values, unless that would only replace a linear pull by a slower mixed one. */
static bool choose_sampling(ff_warp_plan *plan) {
    const ff_warping *options = &plan->options;
    const int ndim = plan->chain.ndim;
    int whole_axes = 0;
    for (int d = 0; d < ndim; d++) whole_axes += is_whole(plan->chain.entry.m[d]);
    const bool may_copy = plan->chain.count == 0 && (options->order > 1 || whole_axes == ndim);

    plan->sampling = ff_sampling_make(options->order, (ff_bound)options->bound);
    plan->sampling.extrapolate = FF_EXTRAPOLATE_VOXELS;
    plan->sampling.fill = options->fill;
    bool blends = false;
    for (int d = 0; d < ndim; d++) {
        if (plan->image.source.shape[1 + d] == 1 || (may_copy && is_whole(plan->chain.entry.m[d])))
            plan->sampling.order[d] = 0;
        plan->image.prefilter_order[d] = plan->sampling.order[d];
        plan->image.bound[d] = options->bound;
        blends |= plan->sampling.order[d] > 0;
    }
    return blends;
}

/* The length of row d of the map between voxels is how far a step of one output voxel can move
 * along axis d of the image. */
static ff_status choose_smoothing(ff_warp_plan *plan, const ff_call *call, const ff_chain *chain,
                                  ff_map from_out, ff_map to_image) {
    const ff_warping *options = &plan->options;
    if (!options->antialias || options->order == 0 || options->content == FF_CONTENT_LABELS)
        return FF_OK;
    ff_map fit;
    FF_TRY(ff_chain_fit(&fit, call, chain));
    const ff_affine map = ff_map_snap(ff_map_product(to_image, ff_map_product(fit, from_out)));
    for (int d = 0; d < chain->ndim; d++) {
        const double scale = hypot(hypot(map.m[d][0], map.m[d][1]), map.m[d][2]);
        if (scale > MIN_SHRINKING) plan->image.smoothing[d] = scale;
    }
    return FF_OK;
}

static void choose_vector_frames(ff_warp_plan *plan, ff_map from_out, ff_map from_image) {
    ff_map axes = FF_MAP_IDENTITY;
    if (plan->options.content == FF_CONTENT_LPS_VECTORS) axes.m[0][0] = axes.m[1][1] = -1;
    const ff_map after = ff_map_product(axes, from_image),
                 before = ff_map_product(ff_map_of(&plan->chain.entry, 3),
                                         ff_map_product(ff_map_inverse(from_out), axes));
    const bool is_affine = plan->chain.count == 0;
    plan->before = ff_map_snap(is_affine ? ff_map_product(after, before) : before);
    plan->after = ff_map_snap(is_affine ? FF_MAP_IDENTITY : after);
}

/* A series of tiny volumes is faster with listed points, whose short rows a pull can merge. */
static bool is_one_pull(const ff_warp_plan *plan) {
    const ff_field *source = &plan->image.source;
    const bool is_tiny = source->shape[0] > 1 && ff_field_voxels(source) < TINY_VOLUME;
    return plan->chain.count == 0 && !plan->image.has_mask && !ff_holds_vectors(&plan->options) &&
           !is_tiny;
}

static void allocate(ff_warp_plan *plan, ff_arena *arena, const ff_call *call,
                     int64_t max_elements) {
    const int point_bytes = FF_EVALUATION_BYTES + (plan->image.has_mask ? MASK_BYTES : 0) +
                            (ff_holds_vectors(&plan->options) ? FF_JACOBIAN_BYTES : 0);
    ff_image_allocate(&plan->image, arena);
    plan->slabs = ff_slabs_make(arena, call, plan->image.source.device,
                                is_one_pull(plan) ? 1 : max_elements, point_bytes);
}

ff_status ff_warp_prepare(ff_warp_plan *plan, const ff_call *call, const ff_chain *chain,
                          int64_t max_elements) {
    const ff_map from_out = ff_map_of(&plan->options.out_to_world, chain->ndim),
                 from_image = ff_map_of(&plan->options.image_to_world, chain->ndim),
                 to_image = ff_map_inverse(from_image);
    FF_TRY(ff_chain_prepare(&plan->chain, call, chain, from_out, to_image));
    FF_TRY(choose_smoothing(plan, call, chain, from_out, to_image));
    if (ff_holds_vectors(&plan->options)) choose_vector_frames(plan, from_out, from_image);
    const bool blends = choose_sampling(plan);
    FF_TRY(ff_image_inspect(&plan->image, call, blends));
    ff_arena arena = {0};
    allocate(plan, &arena, call, max_elements);
    FF_TRY(ff_arena_reserve(&arena, call));
    allocate(plan, &arena, call, max_elements);
    return ff_image_prepare(&plan->image, call);
}

static ff_status pull(const ff_warp_plan *plan, const ff_call *call, const ff_field *out,
                      const ff_field *from, const ff_coords *at, const ff_sampling *sampling) {
    return (plan->options.content == FF_CONTENT_LABELS ? ff_pull_labels : ff_pull)(
        call->ctx, FF_TENSOR(out), FF_TENSOR(from), at, sampling);
}

static ff_status pull_by_affine(const ff_warp_plan *plan, const ff_call *call, const ff_field *out,
                                const int64_t *first) {
    const int ndim = out->ndim;
    double matrix[FF_MAX_DIM * (FF_MAX_DIM + 1)], *row = matrix;
    for (int c = 0; c < ndim; c++, row += ndim + 1) {
        memcpy(row, plan->chain.entry.m[c], ndim * sizeof *row);
        row[ndim] = plan->chain.entry.m[c][3];
        for (int d = 0; d < ndim; d++) row[ndim] += row[d] * (double)first[d];
    }
    int64_t shape[] = {ndim, ndim + 1};
    DLTensor affine = ff_tensor_make(matrix, ff_float64(), 2, shape);
    const ff_warp_driver *driver = FF_DRIVER(call, warp);
    if (driver->store) {
        affine.data = plan->slabs.buffers.data;
        affine.device = out->device;
        FF_TRY(driver->store(call->ctx, affine.data, matrix, (row - matrix) * sizeof *row));
    }
    const ff_coords at = ff_coords_affine(&affine);
    return pull(plan, call, out, &plan->image.values, &at, &plan->sampling);
}

/* Some volumes and channels of a slab or of the image. */
typedef struct {
    int64_t item, items, channel, channels;
} part;

static ff_field part_of(const ff_field *field, part p) {
    return ff_view_range(ff_view_range(*field, 0, p.item, p.items), field->ndim + 1, p.channel,
                         p.channels);
}

static ff_status pull_with_mask(const ff_warp_plan *plan, const ff_slab *slab, const ff_coords *at,
                                part p) {
    const ff_image *image = &plan->image;
    const ff_field out = part_of(&slab->out, p), values = part_of(&image->values, p),
                   mask = part_of(&image->mask, p);
    ff_arena arena = slab->arena;
    const ff_field sampled_values = ff_view_like(&arena, out, values.bits);
    const ff_field sampled_mask = ff_view_like(&arena, out, values.bits);
    ff_sampling of_mask = plan->sampling;
    of_mask.fill = 0;
    ff_image_mask_spline(image, of_mask.order, of_mask.bound);
    FF_TRY(pull(plan, slab->call, &sampled_values, &values, at, &plan->sampling));
    FF_TRY(pull(plan, slab->call, &sampled_mask, &mask, at, &of_mask));
    return ff_image_restore(image, slab->call, &out, &sampled_values, &sampled_mask);
}

/* Takes as many channels and volumes at once as fit in the slab's buffers. */
static ff_status pull_in_parts(const ff_warp_plan *plan, const ff_slab *slab, const ff_coords *at) {
    const int64_t channels = ff_field_channels(&slab->out),
                  at_once = plan->slabs.capacity / ff_field_voxels(&slab->out);
    part p = {.items = ff_max(at_once / channels, 1), .channels = at_once};
    for (; p.item < slab->out.shape[0]; p.item += p.items)
        for (p.channel = 0; p.channel < channels; p.channel += p.channels)
            FF_TRY(pull_with_mask(plan, slab, at, p));
    return FF_OK;
}

typedef struct {
    const ff_warp_plan *plan;
    const int64_t *first;
} request;

static ff_status warp_slab(const void *state, ff_slab *slab) {
    const request *r = state;
    const ff_warp_plan *plan = r->plan;
    const bool turns = ff_holds_vectors(&plan->options);
    for (int d = 0; d < plan->chain.ndim; d++) slab->first[d] += r->first[d];
    ff_evaluation evaluation = {.undefined = OUTSIDE};
    if (turns && plan->chain.count > 0) evaluation.jacobians = ff_slab_buffer(slab, 9);
    FF_TRY(ff_chain_evaluate(&plan->chain, slab, &evaluation));
    const ff_coords at = ff_coords_grid(FF_TENSOR(&evaluation.out));
    FF_TRY(plan->image.has_mask
               ? pull_in_parts(plan, slab, &at)
               : pull(plan, slab->call, &slab->out, &plan->image.values, &at, &plan->sampling));
    if (!turns) return FF_OK;
    return ff_turn_vectors(slab, &evaluation, &plan->image.source, &plan->before, &plan->after);
}

ff_status ff_warp_run(const ff_warp_plan *plan, const ff_call *call, const ff_array *out,
                      const int64_t *first, ff_chain_report *report) {
    const ff_field view = ff_field_of(out, plan->chain.ndim);
    if (!is_one_pull(plan))
        return ff_slabs_run(&plan->slabs, call, &view, warp_slab, &(request){plan, first}, report);
    FF_TRY(pull_by_affine(plan, call, &view, first));
    if (report) *report = (ff_chain_report){0};
    return FF_OK;
}

void ff_warp_plan_release(ff_warp_plan *plan) {
    ff_chain_plan_release(&plan->chain);
}
