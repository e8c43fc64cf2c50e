#include "fuzz/arguments.h"

FUZZ_CALL(distance) {
    ff_measuring m = ff_measuring_make(call.ndim);
    m.ndim = ndim_option(), m.metric = option(2), m.features = option(3), m.squared = choose(2);
    for (int d = 0; d < FF_MAX_DIM; d++) m.spacing[d] = positive();
    if (is_mutated()) m.axis[choose(3)] = option(8) / 2;
    mutate_size(&m.size);
    return ff_distance_transform(NULL, tensor("!bs"), tensor("!?#bsd"),
                                 tensor(m.features == FF_FEATURES_COSTS ? "bs" : "#bs"), &m);
}
