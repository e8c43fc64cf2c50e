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

void warn_if_unconverged(const ff_chain_report *report) {
    if (report->unconverged)
        report_warning("--inverse",
                       "did not converge at %" PRId64 " points, by up to %.3g mm; the field may "
                       "fold (see 'fastfields jacobian')",
                       report->unconverged, report->residual);
}
