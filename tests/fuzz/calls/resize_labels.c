#include "fuzz/arguments.h"

FUZZ_CALL(resize_labels) {
    ff_resize_labels_options r = ff_resize_labels_options_make(ndim_option());
    for (int d = 0; d < FF_MAX_DIM; d++)
        r.anchor[d] = option(5), r.scale[d] = positive(), r.shift[d] = real(choose(64) - 32);
    mutate_size(&r.size);
    return ff_resize_labels(NULL, tensor("!#bpc"), tensor("#bsc"), &r);
}
