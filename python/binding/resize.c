/* resize, on (out, source). */
#include "call.h"

typedef struct {
    ff_resizing resizing;
} step;

static field resizing_fields[] = {
    FIELD(ff_resizing, ndim),      FIELD(ff_resizing, order),
    FIELD(ff_resizing, bound),     FIELD(ff_resizing, anchor),
    FIELD(ff_resizing, antialias), FIELD(ff_resizing, scale),
    FIELD(ff_resizing, shift),     {0},
};

static field step_fields[] = {
    STRUCT(step, resizing, resizing_fields),
    FIELD(step, resizing.mode),
    {0},
};

static bool read_step(call *c, step *s) {
    s->resizing = ff_resizing_make(0, 0, FF_BOUND_ZERO);
    return read_fields(c->step, step_fields, s);
}

BIND(resize, 1, 1, step, read_step, t[0], t[1], &options.resizing);
BIND(restrict, 1, 1, step, read_step, t[0], t[1], &options.resizing);

static field label_fields[] = {
    FIELD(ff_resize_labels_options, ndim),
    FIELD(ff_resize_labels_options, anchor),
    {0},
};

static bool read_label_options(call *c, ff_resize_labels_options *options) {
    *options = ff_resize_labels_options_make(0);
    return read_fields(c->step, label_fields, options);
}

BIND(resize_labels, 1, 1, ff_resize_labels_options, read_label_options, t[0], t[1], &options);
