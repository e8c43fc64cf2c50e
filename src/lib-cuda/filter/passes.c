/* filter: splits a job into passes, and places the arrays between them.
 *
 * An axis that `transposes` is correlated with its reversed kernel and zeros beyond its ends, at
 * every position that a tap can reach. The driver then folds the results beyond the ends in place,
 * and the next pass reads only the rest. */
#include "plan.h"

enum { FIRST, SECOND, OUTPUT }; /* where a pass writes */

enum {
    MEMORY_COST = 40, /* of writing an element and reading it again, in instructions */
    NEAR = 4,         /* elements this far apart still share most sectors */
    MOST_GROWTH = 4,  /* of an array, by the results that a transpose has beyond its ends */
    ALIGNMENT = 256   /* of the parts of the workspace */
};

/* Dimensions that do not move through the array come last. */
static uint64_t rank_of(const ff_filter_dim *dim, bool by_input) {
    return (uint64_t)ff_abs(by_input ? dim->in_stride : dim->out_stride) - 1;
}

/* Sorts by one array's strides, and keeps track of `along`. */
static void sort_dims(ff_filter_pass *pass, bool by_input) {
    ff_filter_dim *dim = pass->dim;
    for (int d = 1; d < FF_FILTER_DIMS; d++) {
        for (int e = d; e > 0 && rank_of(&dim[e], by_input) < rank_of(&dim[e - 1], by_input); e--) {
            FF_SWAP(dim[e], dim[e - 1]);
            if (pass->along == e || pass->along == e - 1) pass->along = 2 * e - 1 - pass->along;
        }
    }
}

/* Passes follow the output's order, unless its rows are scattered through the input. Then they
 * follow the input's, and the last one reorders. */
static void choose_order(ff_filter_pass *all) {
    const ff_filter_dim *dim = all->dim;
    sort_dims(all, false);
    int row = 0;
    for (int64_t inner = dim[0].n; inner <= NEAR && row + 1 < FF_FILTER_DIMS;)
        inner *= dim[++row].n;
    for (int d = row + 1; d < FF_FILTER_DIMS; d++)
        all->reorders |=
            dim[d].in_stride != 0 && ff_abs(dim[d].in_stride) < ff_abs(dim[row].in_stride) / NEAR;
    all->along = all->reorders ? row : 0;
    if (all->reorders) sort_dims(all, true);
}

/* An array between two passes is dense, but may have wider elements and longer axes. */
static void bound_strides(ff_filter_pass *all) {
    int64_t dense = MOST_GROWTH * all->real_bytes;
    for (ff_filter_dim *dim = all->dim; dim < all->dim + FF_FILTER_DIMS; dense *= dim++->n)
        if (dim->n > 1 || dim->axis)
            dim->widest_stride =
                ff_max(dense, ff_max(ff_abs(dim->in_stride), ff_abs(dim->out_stride)));
}

/* The whole job as one pass. */
static ff_filter_pass describe(const ff_filter_job *job) {
    ff_filter_pass all = {.arrays = {job->in, job->out, job->in_type, job->out_type},
                          .real_bytes = job->real_bits / 8};
    for (int d = 0; d < FF_FILTER_DIMS; d++) {
        const ff_filter_axis *axis = d < FF_MAX_DIM ? &job->axis[d] : NULL;
        const ff_filter_loop loop =
            axis ? (ff_filter_loop){axis->n, axis->in_stride, axis->out_stride}
                 : job->loop[d - FF_MAX_DIM];
        all.dim[d] = (ff_filter_dim){.n = loop.size,
                                     .size = loop.size,
                                     .in_stride = loop.in_stride * ff_type_bytes(job->in_type),
                                     .out_stride = loop.out_stride * ff_type_bytes(job->out_type),
                                     .count = 1,
                                     .axis = axis && !ff_filter_is_identity(axis) ? axis : NULL};
    }
    choose_order(&all);
    bound_strides(&all);
    return all;
}

/* The pass that filters a set of dimensions. */
static ff_filter_pass pass_of(const ff_filter_pass *all, unsigned set) {
    ff_filter_pass pass = *all;
    pass.reorders = false;
    for (int d = 0; d < FF_FILTER_DIMS; d++) {
        ff_filter_dim *dim = &pass.dim[d];
        if (!(set >> d & 1)) dim->axis = NULL;
        if (!dim->axis) continue;
        const bool transposes = dim->axis->transposes;
        pass.along = d;
        dim->count = dim->axis->count;
        dim->first = transposes ? 1 - dim->count : dim->axis->first;
        dim->bound = transposes ? FF_BOUND_ZERO : dim->axis->bound;
        if (transposes) dim->size += dim->count - 1;
    }
    return pass;
}

static int64_t results_of(const ff_filter_pass *pass) {
    int64_t results = 1;
    for (int d = 0; d < FF_FILTER_DIMS; d++) results *= pass->dim[d].size;
    return results;
}

/* Chooses the kernel of a pass of at most one axis, and returns its cost. */
static double choose_kernel(ff_filter_pass *pass) {
    ff_filter_line_args lines;
    ff_filter_fused_args fused;
    const double by_lines = ff_filter_tile_lines(&lines, pass);
    const bool is_short = pass->dim[pass->along].size < FF_WARP_THREADS;
    const double by_tiles = is_short ? ff_filter_tile_fused(&fused, pass) : INFINITY;
    pass->is_fused = by_tiles < by_lines;
    return fmin(by_lines, by_tiles) + MEMORY_COST * (double)results_of(pass);
}

/* The innermost axes with few taps are fused, if that is cheaper. The others have a pass each. */
static void split(ff_filter_plan *plan, const ff_filter_pass *all) {
    ff_filter_pass alone[FF_FILTER_DIMS];
    double cost[FF_FILTER_DIMS] = {0}, apart = 0;
    unsigned fused = 0;
    for (int d = 0; d < FF_FILTER_DIMS; d++) {
        if (!all->dim[d].axis) continue;
        alone[d] = pass_of(all, 1U << d);
        cost[d] = choose_kernel(&alone[d]);
        if (all->dim[d].axis->count <= FF_WINDOW_TAPS) fused |= 1U << d, apart += cost[d];
    }
    plan->count = 0;
    while (__builtin_popcount(fused) > 1 && plan->count == 0) {
        ff_filter_fused_args args;
        ff_filter_pass pass = pass_of(all, fused);
        pass.is_fused = true;
        const int64_t results = results_of(&pass);
        /* Transposes must not extend the array by more than one axis alone can. */
        if (results <= 3 * results_of(all) &&
            ff_filter_tile_fused(&args, &pass) + MEMORY_COST * (double)results < apart) {
            plan->pass[plan->count++] = pass;
        } else {
            fused &= ~(1U << pass.along);
            apart -= cost[pass.along];
        }
    }
    if (plan->count == 0) fused = 0;
    for (int d = 0; d < FF_FILTER_DIMS; d++)
        if (all->dim[d].axis && !(fused >> d & 1)) plan->pass[plan->count++] = alone[d];
}

/* Adds a copy if the last pass cannot write the output. */
static void finish(ff_filter_plan *plan, const ff_filter_pass *all) {
    ff_filter_pass *last = &plan->pass[ff_max(plan->count - 1, 0)];
    if (plan->count == 0 || results_of(last) > results_of(all) ||
        (all->reorders && (last->is_fused || last->along != all->along))) {
        last = &plan->pass[plan->count++];
        *last = pass_of(all, 0);
        if (!all->reorders) choose_kernel(last);
    }
    last->reorders = all->reorders;
}

/* What a pass needs for its weights or its pyramid. */
static int64_t scratch_bytes(const ff_filter_pass *pass) {
    const ff_filter_dim *dim = &pass->dim[pass->along];
    if (pass->is_fused) return 0;
    if (!ff_filter_sums_runs(dim, pass->real_bytes)) {
        const int64_t bytes = dim->count * pass->real_bytes;
        return bytes > FF_PARAMETER_WEIGHT_BYTES ? bytes : 0;
    }
    ff_filter_line_args args;
    int64_t groups = 0;
    ff_filter_tile_lines(&args, pass);
    ff_filter_pyramid_levels(&args, pass->real_bytes, &groups);
    return groups * args.lines.total * pass->real_bytes;
}

/* Makes `next` read what `pass` writes: the job's output, or else a dense array in `memory`. */
static void connect(ff_filter_pass *pass, ff_filter_pass *next, char *memory) {
    int64_t stride = pass->real_bytes, start = 0;
    for (int d = 0; d < FF_FILTER_DIMS; d++) {
        ff_filter_dim *dim = &pass->dim[d];
        if (memory) dim->out_stride = stride;
        if (dim->size > dim->n) start -= dim->axis->first * stride;
        next->dim[d].in_stride = dim->out_stride;
        stride *= dim->size;
    }
    if (memory) pass->arrays.out = memory;
    pass->arrays.out_type = next->arrays.in_type = pass->real_bytes == 4 ? FF_FLOAT32 : FF_FLOAT64;
    next->arrays.in = pass->arrays.out + start;
}

void ff_filter_plan_passes(ff_filter_plan *plan, const ff_filter_job *job) {
    const ff_filter_pass all = describe(job);
    split(plan, &all);
    finish(plan, &all);

    /* The output itself holds every other array, if its type, order and size allow. */
    int *target = plan->target;
    int64_t bytes[] = {0, 0}, scratch = 0;
    for (int p = plan->count - 1, next = FIRST; p >= 0; next = target[p--]) {
        const int64_t results = results_of(&plan->pass[p]);
        const bool fits =
            !ff_is_compact(job->out_type) && !all.reorders && results == results_of(&all);
        target[p] = p == plan->count - 1 || (fits && next != OUTPUT) ? OUTPUT
                    : next == FIRST                                  ? SECOND
                                                                     : FIRST;
        if (target[p] != OUTPUT)
            bytes[target[p]] = ff_max(bytes[target[p]],
                                      ff_ceil_div(results * all.real_bytes, ALIGNMENT) * ALIGNMENT);
        scratch = ff_max(scratch, scratch_bytes(&plan->pass[p]));
    }
    plan->second_offset = bytes[FIRST];
    plan->scratch_offset = bytes[FIRST] + bytes[SECOND];
    plan->bytes = plan->scratch_offset + scratch;
}

void ff_filter_place_arrays(ff_filter_plan *plan, char *workspace) {
    const int *target = plan->target;
    for (int p = 0; p + 1 < plan->count; p++)
        connect(&plan->pass[p], &plan->pass[p + 1],
                target[p] == OUTPUT ? NULL
                                    : workspace + (target[p] == SECOND ? plan->second_offset : 0));
}
