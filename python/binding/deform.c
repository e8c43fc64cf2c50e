/* deform, on (out, u, v), and its backward passes, on (d_u, d_v, d_out, u, v). v is compose's, or
 * the history of exp_backward. invert returns its report as a dict. */
#include "call.h"

static field deforming_fields[] = {
    FIELD(ff_deforming, ndim),           FIELD(ff_deforming, bound),     FIELD(ff_deforming, steps),
    FIELD(ff_deforming, max_iterations), FIELD(ff_deforming, tolerance), {0},
};

static field report_fields[] = {
    FIELD(ff_invert_report, residual),
    FIELD(ff_invert_report, iterations),
    FIELD(ff_invert_report, unconverged),
    FIELD(ff_invert_report, folded),
    {0},
};

static bool read_deforming(call *c, ff_deforming *deforming) {
    *deforming = ff_deforming_make(0, FF_BOUND_ZERO);
    return read_fields(c->step, deforming_fields, deforming);
}

BIND(compose, 1, 2, ff_deforming, read_deforming, t[0], t[1], t[2], &options);
BIND(exp, 1, 2, ff_deforming, read_deforming, t[0], t[1], &options);
BIND(jacobian_det, 1, 2, ff_deforming, read_deforming, t[0], t[1], &options);
BIND(exp_history, 1, 2, ff_deforming, read_deforming, t[0], t[1], &options);
BIND(compose_backward, 2, 3, ff_deforming, read_deforming, t[0], t[1], t[2], t[3], t[4], &options);
BIND(exp_backward, 2, 3, ff_deforming, read_deforming, t[0], t[2], t[3], t[4], &options);
BIND(jacobian_det_backward, 2, 3, ff_deforming, read_deforming, t[0], t[2], t[3], &options);

static PyObject *py_invert(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t n) {
    __attribute__((cleanup(end_call))) call c;
    ff_deforming deforming;
    ff_invert_report report = {0};
    const bool ok = begin_call(&c, args, n, (signature){.outputs = 1, .inputs = 2}) &&
                    read_deforming(&c, &deforming) &&
                    RUN(&c, invert, c.tensor[0], c.tensor[1], &deforming, &report);
    return ok ? dict_of_fields(report_fields, &report) : NULL;
}
EXPORT(invert);
