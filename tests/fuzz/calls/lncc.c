#include "fuzz/arguments.h"

FUZZ_CALL(lncc) {
    ff_similarity_options o = ff_similarity_options_make(ndim_option());
    const bool is_system = choose(2);
    for (int d = 0; d < FF_MAX_DIM; d++) {
        o.window[d] = is_mutated() ? option(4) : 2 * choose(6) + 1;
        o.bound[d] = option(7);
    }
    o.eps_is_absolute = choose(2);
    o.eps = real(0.5);
    mutate_size(&o.size);
    const DLTensor *a = tensor("bsc"), *b = tensor("sc"), *weight = tensor("?s1");
    if (is_system)
        return ff_lncc_gauss_newton(NULL, tensor("!b"), tensor("!bsd"), tensor("!bsh"), a, b,
                                    weight, &o);
    return ff_lncc(NULL, tensor("!b"), tensor("!?bsc"), tensor("!?bsc"), a, b, weight, &o);
}
