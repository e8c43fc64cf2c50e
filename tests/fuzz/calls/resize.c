#include "fuzz/arguments.h"

FUZZ_CALL(resize) {
    ff_resizing r = ff_resizing_make(ndim_option(), 0, 0);
    for (int d = 0; d < FF_MAX_DIM; d++) {
        r.order[d] = option(8), r.bound[d] = option(7), r.anchor[d] = option(5);
        r.antialias[d] = choose(2), r.scale[d] = positive(), r.shift[d] = real(choose(64) - 32);
    }
    r.mode = option(3);
    mutate_size(&r.size);
    return (choose(2) ? ff_resize : ff_restrict)(NULL, tensor("!bpc"), tensor("bsc"), &r);
}
