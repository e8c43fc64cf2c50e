/* pushpull. The last three arrays of every function are the points, the affine and the coarse
 * displacement's affine. */
#include "call.h"

typedef struct {
    ff_coords at;
    ff_sampling sampling;
    int32_t displaced;
} step;

static field sampling_fields[] = {
    FIELD(ff_sampling, order),       FIELD(ff_sampling, bound),
    FIELD(ff_sampling, extrapolate), FIELD(ff_sampling, margin),
    FIELD(ff_sampling, fill),        FIELD(ff_sampling, ties),
    FIELD(ff_sampling, abs),         {0},
};

static field step_fields[] = {
    STRUCT(step, sampling, sampling_fields),
    FIELD(step, displaced),
    FIELD(step, at.units),
    FIELD(step, at.coarse_order),
    FIELD(step, at.points_shape),
    FIELD(step, sampling.mode),
    {0},
};

static bool read_step(call *c, step *s) {
    const DLTensor *const *last = c->tensor + c->count - 3;
    *s = (step){.at = ff_coords_affine(last[1]), .sampling = ff_sampling_make(0, FF_BOUND_ZERO)};
    if (!read_fields(c->step, step_fields, s)) return false;
    *(s->displaced ? &s->at.displacement : &s->at.grid) = last[0];
    s->at.coarse_affine = last[2];
    return true;
}

/* (out, source, ...). The source is the field or the values, and None for count. */
#define FORWARD(name, ...) \
    BIND(name, 1, 4, step, read_step, __VA_ARGS__, &options.at, &options.sampling)
FORWARD(pull, t[0], t[1]);
FORWARD(pull_labels, t[0], t[1]);
FORWARD(push, t[0], t[1]);
FORWARD(count, t[0]);
FORWARD(grad, t[0], t[1]);
FORWARD(hess, t[0], t[1]);

/* (d_source, d_points, d_affine, d_out, source, ...) */
#define BACKWARD(name, ...) \
    BIND(name##_backward, 3, 5, step, read_step, __VA_ARGS__, &options.at, &options.sampling)
BACKWARD(pull, t[0], t[1], t[2], t[3], t[4]);
BACKWARD(push, t[0], t[1], t[2], t[3], t[4]);
BACKWARD(count, t[1], t[2], t[3]);
BACKWARD(grad, t[0], t[1], t[2], t[3], t[4]);
