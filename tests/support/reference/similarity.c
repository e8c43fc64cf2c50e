#include "similarity.h"

/* The mean of the one-sided differences that exist, with its error. */
static estimate slope_of(const channel_pair *im, int64_t voxel, int d) {
    const int64_t at = index_along(&im->grid, d, voxel);
    const int64_t stride = product(&im->grid, d + 1, im->grid.rank) * im->step;
    const double *b = im->x[1] + voxel * im->step;
    estimate slope = {0};
    for (int way = -1; way <= 1; way += 2) {
        if (at + way < 0 || at + way == im->grid.size[d]) continue;
        const double difference = way * (b[way * stride] - *b);
        if (!isfinite(difference)) continue;
        add_estimate(&slope, difference, 4 * epsilon(im->bits) * fabs(difference));
        slope.terms++;
    }
    if (slope.terms == 2) slope.value /= 2;
    return slope;
}

static void add_share(estimate *sum, estimate term, int64_t channels) {
    add_estimate(sum, term.value / (double)channels, term.error / (double)channels);
}

static void add_system(const channel_pair *im, estimate *gradient, estimate *hessian) {
    const int ndim = im->grid.rank;
    for (int64_t p = 0; p < im->voxels; p++, gradient += ndim, hessian += ndim * (ndim + 1) / 2) {
        for (int i = 0, off_diagonal = ndim; i < ndim; i++) {
            const estimate slope = slope_of(im, p, i);
            add_share(&gradient[i], times(slope, im->derivative[1][p]), im->step);
            for (int j = i; j < ndim; j++)
                add_share(&hessian[j == i ? i : off_diagonal++],
                          times(times(slope, slope_of(im, p, j)), im->curvature[p]), im->step);
        }
    }
}

void check_measure(const subject *s, bool is_system, void (*measure)(const channel_pair *)) {
    const ff_similarity_options *options = s->options;
    const shape all = s->array[PAIR_A]->shape;
    const int ndim = options->ndim, bits = s->array[PAIR_A]->bits;
    const int64_t channels = all.size[all.rank - 1];
    channel_pair im = {.options = options,
                       .bits = bits,
                       .is_system = is_system,
                       .grid = {.rank = ndim},
                       .step = channels};
    for (int d = 0; d < ndim; d++) im.grid.size[d] = all.size[all.rank - 1 - ndim + d];
    const int64_t voxels = im.voxels = volume(&im.grid);
    const double *input[3] = {0};
    estimate *expected[MAX_ARGUMENTS] = {0};
    for (int i = 0; i <= PAIR_D_B; i++) {
        if (s->array[i] && i < PAIR_VALUE) input[i] = broadcast_values(s->array[i], all);
        if (s->array[i] && i >= PAIR_VALUE)
            expected[i] = scratch(s->array[i]->count, sizeof(estimate));
    }
    estimate *sums = scratch(3 * voxels + 1, sizeof *sums);
    for (int64_t number = 0; number < volume(&all) / voxels; number++) {
        const int64_t item = number / channels,
                      first = item * voxels * channels + number % channels;
        im.weight = input[PAIR_WEIGHT] ? input[PAIR_WEIGHT] + first : NULL;
        im.curvature = memset(sums, 0, (3 * (size_t)voxels + 1) * sizeof *sums);
        im.value = sums + 3 * voxels;
        for (int side = 0; side < 2; side++) {
            im.x[side] = input[side] + first;
            im.derivative[side] = sums + (1 + side) * voxels;
        }
        measure(&im);
        add_share(&expected[PAIR_VALUE][item], *im.value, channels);
        if (is_system) {
            add_system(&im, expected[PAIR_GRADIENT] + item * voxels * ndim,
                       expected[PAIR_HESSIAN] + item * voxels * ndim * (ndim + 1) / 2);
            continue;
        }
        for (int side = 0; side < 2; side++)
            for (int64_t p = 0; p < voxels && expected[PAIR_D_A + side]; p++)
                add_share(&expected[PAIR_D_A + side][first + p * channels], im.derivative[side][p],
                          channels);
    }
    EXPECT_OK(s->call(target.ctx, s));
    for (int i = PAIR_VALUE; i <= PAIR_D_B; i++)
        if (s->array[i]) expect_estimates(s->array[i], s->name[i], expected[i], epsilon(bits));
}
