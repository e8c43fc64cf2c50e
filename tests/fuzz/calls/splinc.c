#include "fuzz/arguments.h"

FUZZ_CALL(splinc) {
    ff_prefilter p = ff_prefilter_make(ndim_option(), option(8), option(7));
    if (is_mutated()) p.axis[choose(3)] = option(8) / 2;
    p.transpose = choose(2);
    mutate_size(&p.size);
    return ff_spline_coeff(NULL, tensor("!bsc"), tensor("bsc"), &p);
}
