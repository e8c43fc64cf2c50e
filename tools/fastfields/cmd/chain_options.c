#include "chain_options.h"

#include "report.h"

struct chain open_chain_options(const struct arguments *arguments, const struct grid *in,
                                const struct grid *like) {
    const int count = arguments->repeated_count;
    SCOPED_MEMORY struct transform_argument *list = allocate_zeros((size_t)count, sizeof *list);
    for (int i = 0; i < count; i++)
        list[i] = (struct transform_argument){arguments->repeated[i].text,
                                              .inverse = arguments->repeated[i].option == INVERSE};
    return chain_open(&(struct chain_request){list, count, arguments->xform, .in = in, like});
}

ff_chain read_chain(struct chain *chain, const struct backend *backend) {
    chain_start_reading(chain, backend->device);
    const ff_chain steps = chain_steps(chain, 0);
    for (int i = 0; i < steps.count; i++) {
        if (!steps.steps[i].field || !steps.steps[i].inverse) continue;
        const ff_chain alone = ff_chain_make(steps.ndim, &steps.steps[i], 1);
        ff_affine fit;
        if (ff_chain_affine(backend->ctx, &fit, &alone) == FF_ERROR_ARGUMENT)
            fail(chain->transforms[i].name.path,
                 "collapses the image (its affine part is singular), and has no inverse");
    }
    return steps;
}

void warn_if_unconverged(const ff_chain_report *report) {
    if (report->unconverged)
        report_warning("--inverse",
                       "did not converge at %" PRId64 " points, by up to %.3g mm; the field may "
                       "fold (see 'fastfields jacobian')",
                       report->unconverged, report->residual);
}
