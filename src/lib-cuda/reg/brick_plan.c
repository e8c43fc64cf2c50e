#include "brick_plan.h"

/* The largest brick of a job, while it is being chosen. */
typedef struct {
    const ff_reg_job *job;
    int colours, capacity; /* the latter in cells, or 0 if the brick is not staged */
    int extent[3];
} shape;

static int padded_extent(const shape *s, int d) {
    return s->extent[d] + (ff_reg_has_axis(s->job->ndim, d) ? 2 * s->job->radius : 0);
}

/* With a pitch that equals the colour's step, a voxel's colour is its cell's number modulo the
 * colours. That is odd, so the threads of a warp spread evenly over the banks. */
static int pad_pitch(const shape *s, int cells, int colour_step) {
    return cells + (colour_step + s->colours - cells % s->colours) % s->colours;
}

static int row_pitch(const shape *s) {
    const int cells = padded_extent(s, 2);
    return s->job->ndim == 3 ? pad_pitch(s, cells, FF_COLOUR_STEP_1) : cells;
}

static int plane_pitch(const shape *s) {
    return pad_pitch(s, padded_extent(s, 1) * row_pitch(s), FF_COLOUR_STEP_0);
}

static int cells_of(const shape *s) {
    return padded_extent(s, 0) * plane_pitch(s);
}

static int runs_of(const shape *s) {
    return (int)ff_ceil_div(s->extent[2], s->colours);
}

static bool fits_block(const shape *s) {
    return (int64_t)s->extent[0] * s->extent[1] * runs_of(s) <= FF_BLOCK_THREADS &&
           (s->capacity == 0 || cells_of(s) <= s->capacity);
}

/* Cuts axis d into bricks of nearly equal extents, of at most `limit` and as long as fit. A
 * periodic axis needs an even number of them, for their parities to alternate. */
static ff_brick_axis cut_axis(shape *s, int d, int limit) {
    const ff_reg_axis *axis = &s->job->axis[d];
    int fitting = s->extent[d], most = (int)ff_min(axis->size, limit);
    while (fitting < most) {
        s->extent[d] = (fitting + most + 1) / 2;
        if (fits_block(s)) {
            fitting = s->extent[d];
        } else {
            most = s->extent[d] - 1;
        }
    }
    ff_brick_axis cut = {.count = ff_ceil_div(axis->size, fitting),
                         .wraps = s->colours > 1 && axis->bound == FF_BOUND_DFT && axis->size > 1};
    if (cut.wraps) cut.count += cut.count % 2;
    cut.extent = (int)(axis->size / cut.count);
    cut.longer = axis->size % cut.count;
    s->extent[d] = cut.extent + (cut.longer > 0);
    return cut;
}

/* A brick is near to a cube, for a small halo, but has rows that are long enough to coalesce. Where
 * an axis is short, the others make up the block. Starting from MIN_EXTENT keeps every brick that
 * lies between two others as thick as the widest stencil's radius. */
static void cut_axes(shape *s, ff_brick_axis cut[3]) {
    enum { MIN_EXTENT = 2 * FF_REG_MAX_RADIUS, ROWS = 6, WIDTH_3D = 20, WIDTH_2D = 38 };
    const int longest = FF_BLOCK_THREADS * s->colours;
    for (int d = 0; d < 3; d++)
        s->extent[d] = (int)ff_min(s->job->axis[d].size, s->colours > 1 ? MIN_EXTENT : 1);
    cut_axis(s, 2, s->colours == 1 ? longest : s->job->ndim == 3 ? WIDTH_3D : WIDTH_2D);
    cut_axis(s, 1, ROWS);
    for (int d = 0; d < 3; d++) cut[d] = cut_axis(s, d, longest);
}

ff_brick_plan ff_brick_plan_make(const ff_reg_job *job, bool is_staged) {
    const bool is_coupled = job->operation == FF_REG_RELAX && job->radius > 0;
    const int channels = ff_brick_channels(job->kind, job->ndim);
    const int arrays = channels + (job->weight.data != NULL);
    shape s = {.job = job,
               .colours = is_coupled ? ff_voxel_colours(job->ndim) : 1,
               .capacity = is_staged ? ff_brick_capacity(arrays, job->real_bits) : 0};
    ff_brick_plan plan = {.colours = s.colours, .groups = 1, .is_staged = is_staged};
    cut_axes(&s, plan.axis);
    plan.rows = s.extent[1];
    plan.runs = runs_of(&s);
    if (is_coupled) plan.halo_axes = job->radius == 2 || ff_reg_has_cross(job) ? 2 : 1;
    if (!is_staged) return plan;
    plan.groups = job->channels / channels;
    plan.pitch[0] = plane_pitch(&s);
    plan.pitch[1] = row_pitch(&s);
    plan.planes_at_once = (int)ff_max(FF_BLOCK_THREADS / plan.pitch[0], 1);
    plan.shared_bytes = (size_t)(((arrays - 1) * s.capacity + cells_of(&s)) * job->real_bits / 8);
    return plan;
}

/* Parities that differ on `halo_axes` axes or fewer get different colours. */
static int colour_of(const ff_brick_plan *plan, int parity) {
    if (plan->halo_axes == 2) return parity & 4 ? ~parity & 3 : parity;
    return plan->halo_axes == 1 ? __builtin_parity((unsigned)parity) : 0;
}

void ff_brick_plan_select(ff_brick_plan *plan, int colour) {
    int single_axes = 0;
    plan->total = plan->groups;
    for (int d = 0; d < 3; d++) {
        single_axes |= (plan->axis[d].count == 1) << d;
        plan->pairs[d] = ff_ceil_div(plan->axis[d].count, 2);
        plan->total *= plan->pairs[d];
    }
    plan->parities = 0;
    for (int parity = 0; parity < FF_BRICK_PARITIES; parity++)
        if (!(parity & single_axes) && colour_of(plan, parity) == colour)
            plan->parity[plan->parities++] = parity;
    plan->total *= plan->parities;
}
