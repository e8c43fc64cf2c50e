#include "fuzz/arguments.h"

FUZZ_CALL(curve) {
    ff_curve_search s = ff_curve_search_make(option(8), option(7));
    s.samples = option(5), s.refinement = option(3), s.max_iterations = choose(6) - 1;
    s.tolerance = real(1e-8), s.times = tensor("?5");
    mutate_size(&s.size);
    return ff_curve_distance(NULL, tensor("!bc"), tensor("!bc"), tensor("bcd"), tensor("cd"), &s);
}
