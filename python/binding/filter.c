/* filter, on (out, field). */
#include "call.h"

static field filter_fields[] = {
    FIELD(ff_filter_options, ndim),     FIELD(ff_filter_options, transpose),
    FIELD(ff_filter_options, bound),    FIELD(ff_filter_options, derivative),
    FIELD(ff_filter_options, sigma),    FIELD(ff_filter_options, voxel_size),
    FIELD(ff_filter_options, truncate), FIELD(ff_filter_options, length),
    FIELD(ff_filter_options, origin),   {0},
};

static field tap_fields[] = {{.path = "taps", .type = FIELD_DOUBLE}, {0}};

static bool read_filter(call *c, ff_filter_options *filter) {
    *filter = ff_filter_options_make(0, FF_BOUND_ZERO);
    return read_fields(c->step, filter_fields, filter);
}

/* The step has its kernels end to end, and a length of 0 for an axis without one. */
static bool read_kernels(call *c, ff_filter_options *filter) {
    if (!read_filter(c, filter)) return false;
    int64_t start[FF_MAX_DIM + 1] = {0};
    for (int d = 0; d < FF_MAX_DIM; d++) {
        const bool is_valid = filter->length[d] > 0 && filter->length[d] <= FF_MAX_KERNEL_LENGTH;
        start[d + 1] = start[d] + (is_valid ? filter->length[d] : 0);
    }
    double *taps = c->memory = PyMem_Calloc((size_t)start[FF_MAX_DIM], sizeof *taps);
    if (!taps) return PyErr_NoMemory();
    for (int d = 0; d < FF_MAX_DIM; d++)
        filter->kernel[d] = filter->length[d] == 0 ? NULL : taps + start[d];
    return read_columns(c->step, tap_fields, taps, sizeof *taps, start[FF_MAX_DIM]);
}

BIND(correlate, 1, 1, ff_filter_options, read_kernels, t[0], t[1], &options);
BIND(gaussian, 1, 1, ff_filter_options, read_filter, t[0], t[1], &options);
BIND(box, 1, 1, ff_filter_options, read_filter, t[0], t[1], &options);
