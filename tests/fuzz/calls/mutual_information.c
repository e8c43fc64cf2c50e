#include "fuzz/arguments.h"

FUZZ_CALL(mutual_information) {
    ff_similarity_options o = ff_similarity_options_make(ndim_option());
    const int function = choose(4);
    o.bins = (int32_t)((uint32_t)option(function < 2 ? 9 : 1) + FF_MIN_BINS);
    o.normalised = choose(2);
    for (int image = 0; image < 2; image++) {
        o.has_range[image] = choose(2);
        o.range[image][0] = real(-1), o.range[image][1] = real(2);
    }
    mutate_size(&o.size);
    const DLTensor *a = tensor("bsc"), *b = tensor("sc"), *weight = tensor("?s1");
    switch (function) {
    case 0:
        return ff_mutual_information(NULL, tensor("!b"), tensor("!?bsc"), tensor("!?bsc"), a, b,
                                     weight, &o);
    case 1:
        return ff_mutual_information_gauss_newton(NULL, tensor("!b"), tensor("!bsd"),
                                                  tensor("!bsh"), a, b, weight, &o);
    case 2:
        return ff_mutual_information_forward(NULL, tensor("!b"), tensor("!bct"), a, b, weight, &o);
    default:
        return ff_mutual_information_backward(NULL, tensor("!?bsc"), tensor("!bsc"), tensor("b"),
                                              tensor("bct"), a, b, weight, &o);
    }
}
