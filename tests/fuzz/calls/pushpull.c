#include "fuzz/arguments.h"

FUZZ_CALL(pushpull) {
    ff_sampling s = ff_sampling_make(option(8), option(7));
    for (int d = 1; d < FF_MAX_DIM && choose(2); d++)
        s.order[d] = option(8), s.bound[d] = option(7);
    s.extrapolate = option(5), s.mode = option(3), s.ties = option(3), s.abs = choose(2);
    s.margin = real(0.05), s.fill = real(0);
    const DLTensor *points = tensor("?bpd");
    ff_coords at = choose(2) ? ff_coords_grid(points) : ff_coords_displacement(points);
    at.affine = tensor("?bde");
    at.units = is_mutated() ? option(3) : 0;
    at.coarse_order = choose(4) == 3 ? option(8) : 0;
    at.coarse_affine = at.coarse_order ? tensor("?de") : NULL;
    for (int d = 0; d < FF_MAX_DIM; d++)
        at.points_shape[d] = is_mutated() ? -choose(3) : call.size[1][d];
    mutate_size(choose(2) ? &s.size : &at.size);
    switch (choose(10)) {
    case 0: return ff_pull(NULL, tensor("!bpc"), tensor("bsc"), &at, &s);
    case 1: return ff_pull_labels(NULL, tensor("!#bpc"), tensor("#bsc"), &at, &s);
    case 2: return ff_push(NULL, tensor("!bsc"), tensor("bpc"), &at, &s);
    case 3: return ff_count(NULL, tensor("!bs1"), &at, &s);
    case 4: return ff_grad(NULL, tensor("!bpcd"), tensor("bsc"), &at, &s);
    case 5: return ff_hess(NULL, tensor("!bpch"), tensor("bsc"), &at, &s);
    case 6:
        return ff_count_backward(NULL, tensor("!?bpd"), tensor("!?bde"), tensor("bs1"), &at, &s);
    case 7:
        return ff_pull_backward(NULL, tensor("!?bsc"), tensor("!?bpd"), tensor("!?bde"),
                                tensor("bpc"), tensor("bsc"), &at, &s);
    case 8:
        return ff_push_backward(NULL, tensor("!?bpc"), tensor("!?bpd"), tensor("!?bde"),
                                tensor("bsc"), tensor("bpc"), &at, &s);
    default:
        return ff_grad_backward(NULL, tensor("!?bsc"), tensor("!?bpd"), tensor("!?bde"),
                                tensor("bpcd"), tensor("bsc"), &at, &s);
    }
}
