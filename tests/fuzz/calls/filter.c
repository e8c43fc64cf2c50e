#include "fuzz/arguments.h"

FUZZ_CALL(filter) {
    double weights[40];
    for (int t = 0; t < 40; t++) weights[t] = t < 2 ? real(choose(5) - 2) : t % 5 - 1;
    ff_filter_options f = ff_filter_options_make(ndim_option(), 0);
    const int function = choose(3);
    f.transpose = choose(2);
    for (int d = 0; d < FF_MAX_DIM; d++) {
        f.bound[d] = option(7), f.derivative[d] = option(3), f.origin[d] = option(2);
        f.sigma[d] = positive(), f.truncate[d] = real(4), f.voxel_size[d] = positive();
        f.length[d] = function == 0 ? choose(41) : (int64_t)option(64) + 3;
        f.kernel[d] = choose(4) ? weights : NULL;
    }
    mutate_size(&f.size);
    return (function == 0   ? ff_correlate
            : function == 1 ? ff_gaussian
                            : ff_box)(NULL, tensor("!bsc"), tensor("bsc"), &f);
}
