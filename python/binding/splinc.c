/* splinc, on (out, field). */
#include "call.h"

static field prefilter_fields[] = {
    FIELD(ff_prefilter, ndim),  FIELD(ff_prefilter, axis),      FIELD(ff_prefilter, order),
    FIELD(ff_prefilter, bound), FIELD(ff_prefilter, transpose), {0},
};

static bool read_prefilter(call *c, ff_prefilter *prefilter) {
    *prefilter = ff_prefilter_make(0, 0, FF_BOUND_ZERO);
    return read_fields(c->step, prefilter_fields, prefilter);
}

BIND(spline_coeff, 1, 1, ff_prefilter, read_prefilter, t[0], t[1], &options);
