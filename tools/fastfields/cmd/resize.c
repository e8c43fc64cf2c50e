/* fastfields resize: resamples an image to another voxel size or shape, at the same world
 * position. */
#include "axis_values.h"
#include "report.h"
#include "reslice.h"
#include "subcommands.h"

enum { VOXEL_SIZE, SHAPE, RESLICE_OPTIONS };

/* Headers store lengths in float32, so a relative difference below this is rounding. */
static const double ROUND_OFF = 1e-6;

static struct axis_values parse_request(const char *const *option) {
    if (!option[VOXEL_SIZE] == !option[SHAPE])
        fail_usage("resize", "expected exactly one of --voxel-size and --shape");
    return option[SHAPE] ? parse_axis_values(option[SHAPE], "--shape", WHOLE_NUMBERS)
                         : parse_axis_values(option[VOXEL_SIZE], "--voxel-size", LENGTHS);
}

/* Removes the header's rounding error, which would break ties unevenly and antialias an axis that
 * keeps its size. */
static double snap_scale(double scale, double n, double m) {
    if (fabs(scale - n / m) < ROUND_OFF * scale) return n / m;
    double simple = rint(scale * 64) / 64;
    return fabs(scale - simple) < ROUND_OFF * scale ? simple : scale;
}

/* Scales an axis of n voxels to one of m, with their centres aligned. */
static void scale_axis(matrix *map, int axis, double scale, double n, double m) {
    map->m[axis][axis] = scale;
    map->m[axis][3] = ((n - 1) - scale * (m - 1)) / 2;
}

struct geometry {
    struct grid out;
    matrix to_input; /* from its voxels to IN's */
};

static struct geometry find_geometry(const struct axis_values *request, const struct reader *in) {
    const struct grid *grid = &in->header.grid;
    struct grid out = *grid;
    matrix placed = matrix_identity(), sampled = placed;
    for (int d = 0; d < 3; d++) {
        double value = value_along(request, in, d);
        if (value == 0) continue;
        double n = (double)grid->shape[d], m = value, scale = n / m;
        if (request->rule == LENGTHS) {
            require_length_fits(request, value, in);
            scale = value / matrix_column_length(grid->to_world, d);
            m = fmax(floor(n / scale + 0.5), 1);
            /* A tie rounds up, whatever the header's rounding error. */
            if (fabs(n / scale - (m + 0.5)) < fmin(ROUND_OFF * m, 0.01)) m++;
        }
        if (m > (double)FF_MAX_ELEMENTS)
            fail(request->option, "gives %.3g voxels along an axis, past the limit of 2^48", m);
        out.shape[d] = (int64_t)m;
        scale_axis(&placed, d, scale, n, m);
        scale_axis(&sampled, d, snap_scale(scale, n, m), n, m);
    }
    out.to_world = matrix_product(grid->to_world, placed);
    return (struct geometry){out, sampled};
}

/* An axis of one voxel, or one that keeps its scale, is copied. FF_ANCHOR_EDGES is used where it
 * gives the same map as the scale and shift, since it breaks ties exactly. */
static ff_resizing resizing_of(const struct geometry *geometry, const struct grid *in,
                               const struct method *method) {
    ff_resizing resizing = ff_resizing_make(3, method->order, method->bound);
    for (int d = 0; d < 3; d++) {
        const double scale = geometry->to_input.m[d][d];
        if (in->shape[d] == 1 || scale == 1) resizing.order[d] = 0;
        resizing.antialias[d] = scale > 1 && resizing.order[d] > 0;
        resizing.scale[d] = scale;
        resizing.shift[d] = geometry->to_input.m[d][3];
        if (scale != (double)in->shape[d] / (double)geometry->out.shape[d])
            resizing.anchor[d] = FF_ANCHOR_NONE;
    }
    return resizing;
}

static void vote(ff_context *ctx, struct part *part, const ff_resizing *resizing) {
    ff_resize_labels_options options = ff_resize_labels_options_make(3);
    for (int d = 0; d < 3; d++) {
        /* An output voxel covers at most the whole axis. */
        options.scale[d] = fmin(resizing->scale[d], (double)part->in.shape[d]);
        options.shift[d] = resizing->shift[d];
        options.anchor[d] = resizing->anchor[d];
    }
    require(ff_resize_labels(ctx, TENSOR(&part->out), TENSOR(&part->in), &options));
}

static void resize(const struct arguments *arguments) {
    const struct axis_values request = parse_request(arguments->option);
    SCOPED(reslice_close) struct reslice reslice = reslice_open(arguments, RESLICE_OPTIONS);
    const struct geometry geometry = find_geometry(&request, &reslice.in);
    const ff_resizing resizing = resizing_of(&geometry, &reslice.in.header.grid, &reslice.method);
    ff_context *ctx = reslice.backend.ctx;
    reslice_start(&reslice, &geometry.out, 3, PARTS_VOLUMES);
    for (struct part part; reslice_next(&reslice, &part); reslice_write(&reslice, &part)) {
        if (reslice.method.labels && reslice.method.order > 0)
            vote(ctx, &part, &resizing);
        else
            require(ff_resize_image(ctx, TENSOR(&part.out), TENSOR(&part.in), &resizing));
    }
    reslice_print_timing(&reslice, "resized to", true);
}

const struct subcommand resize_subcommand = {
    .name = "resize",
    .files = "IN OUT",
    .min_files = 2,
    .max_files = 2,
    .summary = "Change the voxel size or the shape of an image, keeping its world position",
    .options =
        {
            [VOXEL_SIZE] = {"--voxel-size", "MM[,MM,MM]",
                            "exactly this size, with the field of view kept centred"},
            [SHAPE] = {"--shape", "N,N,N", "or this many voxels, over the same field of view"},
            [RESLICE_OPTIONS] = RESLICE_OPTION_SPECS,
        },
    .run = resize,
};
