
#include "fuzz/arguments.h"

static ff_affine affine(void) {
    ff_affine matrix = ff_affine_identity();
    matrix.m[0][0] = real(0.5 * (1 + choose(5)));
    matrix.m[choose(3)][choose(4)] += real(0.25 * choose(5));
    return matrix;
}

static ff_transform transform(void) {
    ff_transform step = choose(2) ? ff_transform_displacements(tensor("?sd"), affine())
                                  : ff_transform_positions(tensor("sd"), affine());
    if (!step.field) step.matrix = affine();
    step.inverse = choose(2);
    return step;
}

static ff_status warp(const ff_chain *chain, ff_chain_report *report) {
    ff_warping w = ff_warping_make(affine(), affine(), option(8));
    w.bound = option(7), w.content = option(4), w.antialias = choose(2), w.fill = real(1);
    mutate_size(&w.size);
    const bool labels = w.content == FF_CONTENT_LABELS;
    const DLTensor *image = tensor(labels ? "#bsc" : "bsc"),
                   *out = tensor(labels ? "!#bpc" : "!bpc");
    if (choose(2)) return ff_warp(NULL, out, image, chain, &w, report);
    ff_warper *warper;
    ff_status status = ff_warper_create(NULL, &warper, image, chain, &w);
    const int64_t first[] = {option(3), option(3), option(3)};
    if (status == FF_OK) status = ff_warper_run(warper, out, first, report);
    ff_warper_destroy(warper);
    return status;
}

static ff_status smooth(int ndim) {
    ff_filter_options filter = ff_filter_options_make(ndim, FF_BOUND_DCT2);
    for (int d = 0; d < FF_MAX_DIM; d++) filter.sigma[d] = positive();
    filter.bound[0] = option(7);
    return ff_smooth_image(NULL, tensor("!bsc"), tensor("bsc"), &filter);
}

FUZZ_CALL(warp) {
    const ff_transform steps[] = {transform(), transform()};
    ff_chain chain = ff_chain_make(ndim_option(), steps, choose(4) - 1);
    chain.tolerance = real(1e-4), chain.max_iterations = choose(6), chain.extrapolate = choose(2);
    mutate_size(&chain.size);
    const ff_resizing resizing = ff_resizing_make(chain.ndim, option(8), option(7));
    ff_affine matrix = affine();
    ff_chain_report report;
    double fill;
    switch (choose(8)) {
    case 0: return ff_chain_points(NULL, tensor("!5d"), tensor("5d"), &chain, &report);
    case 1: return ff_chain_displacement(NULL, tensor("!pd"), &matrix, &matrix, &chain, &report);
    case 2: return ff_chain_affine(NULL, &matrix, &chain);
    case 3: return ff_resize_image(NULL, tensor("!bpc"), tensor("bsc"), &resizing);
    case 4: return ff_background(NULL, &fill, tensor("bsc"), chain.ndim);
    case 7: return smooth(chain.ndim);
    default: return warp(&chain, &report);
    }
}
