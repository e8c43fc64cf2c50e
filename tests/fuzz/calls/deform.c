#include "fuzz/arguments.h"

FUZZ_CALL(deform) {
    ff_deforming d = ff_deforming_make(ndim_option(), option(8));
    d.bound[1] = option(8), d.steps = option(4), d.max_iterations = choose(6) - 1;
    d.tolerance = real(1e-3);
    mutate_size(&d.size);
    ff_invert_report report;
    switch (choose(4)) {
    case 0: return ff_compose(NULL, tensor("!bsd"), tensor("bsd"), tensor("sd"), &d);
    case 1: return ff_exp(NULL, tensor("!bsd"), tensor("bsd"), &d);
    case 2: return ff_jacobian_det(NULL, tensor("!bs1"), tensor("bsd"), &d);
    default: return ff_invert(NULL, tensor("!bsd"), tensor("bsd"), &d, &report);
    }
}

FUZZ_CALL(deform_backward) {
    ff_deforming d = ff_deforming_make(ndim_option(), option(8));
    d.bound[1] = option(8), d.steps = 2 + option(2);
    mutate_size(&d.size);
    switch (choose(4)) {
    case 0:
        return ff_compose_backward(NULL, tensor("!?bsd"), tensor("!?bsd"), tensor("bsd"),
                                   tensor("sd"), tensor("bsd"), &d);
    case 1: return ff_exp_history(NULL, tensor("!2bsd"), tensor("bsd"), &d);
    case 2:
        return ff_exp_backward(NULL, tensor("!bsd"), tensor("bsd"), tensor("bsd"), tensor("2bsd"),
                               &d);
    default:
        return ff_jacobian_det_backward(NULL, tensor("!bsd"), tensor("bs1"), tensor("bsd"), &d);
    }
}
