/* The similarity measures. Python's value has a last axis of 1, as its other results have channels.
 */
#include "call.h"

/* C has pairs of pairs, and Python's step has the four numbers in a row. */
typedef struct {
    ff_similarity_options similarity;
    double range[4];
    DLTensor value;
} step;

static field step_fields[] = {
    FIELD(step, similarity.ndim),
    FIELD(step, similarity.window),
    FIELD(step, similarity.bound),
    FIELD(step, similarity.eps_is_absolute),
    FIELD(step, similarity.eps),
    FIELD(step, similarity.bins),
    FIELD(step, similarity.normalised),
    FIELD(step, similarity.has_range),
    FIELD(step, range),
    {0},
};

static bool read_step(call *c, step *s) {
    *s = (step){.similarity = ff_similarity_options_make(0)};
    if (!c->tensor[0] || c->tensor[0]->ndim == 0) {
        PyErr_SetString(PyExc_ValueError, "value: expected a last axis of 1");
        return false;
    }
    s->value = *c->tensor[0];
    s->value.ndim--;
    if (!read_fields(c->step, step_fields, s)) return false;
    for (int i = 0; i < 4; i++) s->similarity.range[i / 2][i % 2] = s->range[i];
    return true;
}

/* (value, d_a, d_b, a, b, weight). Either gradient may be None. */
#define MEASURE(name)                                                               \
    BIND(name, 3, 3, step, read_step, &options.value, t[1], t[2], t[3], t[4], t[5], \
         &options.similarity)
MEASURE(lncc);
MEASURE(mutual_information);

/* (value, table, a, b, weight) */
BIND(mutual_information_forward, 2, 3, step, read_step, &options.value, t[1], t[2], t[3], t[4],
     &options.similarity);

/* (d_value, d_a, d_b, table, a, b, weight). d_value is first to be read as a value is. */
BIND(mutual_information_backward, 3, 4, step, read_step, t[1], t[2], &options.value, t[3], t[4],
     t[5], t[6], &options.similarity);
