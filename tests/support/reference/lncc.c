#include "lncc.h"

#include <stdlib.h>

#include "similarity.h"
#include "spline.h"

static ff_status call_lncc(ff_context *ctx, const subject *s) {
    return call_measure(ff_lncc, ctx, s);
}

static ff_status call_gauss_newton(ff_context *ctx, const subject *s) {
    return call_measure(ff_lncc_gauss_newton, ctx, s);
}

subject lncc_subject(pair_outputs outputs, array *a, array *b, array *weight,
                     const ff_similarity_options *options) {
    return pair_subject(outputs == WITH_SYSTEM ? call_gauss_newton : call_lncc, outputs, a, b,
                        weight, options);
}

ff_similarity_options lncc_options(int ndim, int window, int bound) {
    ff_similarity_options options = ff_similarity_options_make(ndim);
    for (int d = 0; d < ndim; d++) options.window[d] = window, options.bound[d] = bound;
    return options;
}

/* One channel of one item. */
typedef struct {
    const ff_similarity_options *options;
    shape grid;
    int64_t voxels, step; /* between voxels in each array */
    const double *x[2], *weight;
    double rounding;                        /* of a sum over a box, relative to its terms */
    double total_weight, mean[2], floor[2]; /* over the image */
    double origin[2];                       /* rounding is relative to the distance from here */
    estimate value, by_floor[2];            /* sums over the boxes */
    estimate *derivative[2], *curvature;    /* for each voxel */
} image;

typedef struct {
    int64_t voxel;
    int sign;
    double x[2];
} member;

static double weight_at(const image *im, int64_t voxel) {
    return im->weight ? im->weight[voxel * im->step] : 1;
}

static bool is_hole(const image *im, int64_t voxel) {
    return !isfinite(im->x[0][voxel * im->step]) || !isfinite(im->x[1][voxel * im->step]);
}

static void describe(image *im) {
    bool negates = false;
    for (int d = 0; d < im->grid.rank; d++)
        negates |= im->options->bound[d] == FF_BOUND_DST1 || im->options->bound[d] == FF_BOUND_DST2;
    for (int64_t p = 0; p < im->voxels; p++) im->total_weight += weight_at(im, p);
    for (int side = 0; side < 2; side++) {
        double low = INFINITY, high = -INFINITY, variance = 0;
        for (int pass = 0; pass < 2; pass++) {
            for (int64_t p = 0; p < im->voxels; p++) {
                if (weight_at(im, p) == 0) continue;
                const double x = im->x[side][p * im->step];
                const double share = weight_at(im, p) / im->total_weight;
                if (pass == 0) im->mean[side] += share * x;
                if (pass == 1) variance += share * (x - im->mean[side]) * (x - im->mean[side]);
                low = fmin(low, x), high = fmax(high, x);
            }
        }
        im->floor[side] = im->options->eps_is_absolute ? 0 : 1e-7 * variance;
        im->origin[side] = negates ? 0 : fmin(fmax(0, low), high);
    }
}

static int list_members(const image *im, int64_t centre, member *members) {
    int count = 1, kept = 0;
    members[0] = (member){0, 1, {0}};
    for (int d = 0; d < im->grid.rank; d++) {
        const int window = im->options->window[d];
        const int64_t size = im->grid.size[d],
                      first = index_along(&im->grid, d, centre) - window / 2;
        for (int tap = window - 1; tap >= 0; tap--) {
            int64_t index = 0;
            const int sign = extend(im->options->bound[d], size, first + tap, &index);
            for (int i = 0; i < count; i++)
                members[tap * count + i] = (member){
                    members[i].voxel * size + (sign ? index : 0), members[i].sign * sign, {0}};
        }
        count *= window;
    }
    for (int i = 0; i < count; i++) {
        member m = members[i];
        if (m.sign != 0 && is_hole(im, m.voxel)) continue;
        for (int side = 0; side < 2 && m.sign != 0; side++)
            m.x[side] = m.sign * im->x[side][m.voxel * im->step];
        members[kept++] = m;
    }
    return kept;
}

/* A box's means are rounded, which moves each deviation by `error` standard deviations. */
static void add_box(image *im, int64_t centre, member *members) {
    const int count = list_members(im, centre, members);
    double variance[2] = {0}, covariance = 0, error = im->rounding;
    for (int side = 0; side < 2; side++) {
        const double first = members[0].x[side];
        double mean = 0, farthest = 0;
        for (int i = 0; i < count; i++) {
            farthest = fmax(farthest, fabs(members[i].x[side] - im->origin[side]));
            mean += (members[i].x[side] -= first) / count;
        }
        for (int i = 0; i < count; i++) {
            const double deviation = members[i].x[side] -= mean;
            variance[side] += deviation * deviation / count;
        }
        if (variance[side] == 0) return;
        variance[side] += im->floor[side];
        error += im->rounding * farthest / sqrt(variance[side]);
    }
    for (int i = 0; i < count; i++) covariance += members[i].x[0] * members[i].x[1] / count;
    const double eps = im->options->eps_is_absolute ? im->options->eps : 0;
    const double denominator = variance[0] * variance[1] + eps;
    const double share = weight_at(im, centre) / im->total_weight, each = 2 * share / count;
    const double value = covariance * covariance / denominator;
    add_estimate(&im->value, share * value, share * error);
    for (int side = 0; side < 2; side++) {
        const double by_variance = value * variance[1 - side] / denominator;
        const double own_sd = sqrt(variance[side]), other_sd = sqrt(variance[1 - side]);
        add_estimate(&im->by_floor[side], -share * by_variance, share * error / variance[side]);
        for (const member *m = members; m < members + count; m++) {
            if (m->sign == 0) continue;
            const double own = m->x[side], other = m->x[1 - side];
            add_estimate(&im->derivative[side][m->voxel],
                         m->sign * each * (covariance / denominator * other - by_variance * own),
                         each * error / own_sd * (1 + fabs(own) / own_sd + fabs(other) / other_sd));
            if (side == 1)
                add_estimate(&im->curvature[m->voxel], each * by_variance,
                             each * error / variance[1]);
        }
    }
}

static void add_floor_terms(image *im) {
    for (int side = 0; side < 2 && !im->options->eps_is_absolute; side++) {
        for (int64_t p = 0; p < im->voxels; p++) {
            if (weight_at(im, p) == 0) continue;
            const double x = im->x[side][p * im->step], mean = im->mean[side];
            const double factor = 2e-7 * weight_at(im, p) / im->total_weight;
            const estimate *by = &im->by_floor[side];
            add_estimate(&im->derivative[side][p], factor * (x - mean) * by->value,
                         factor * (fabs(x - mean) * by->error +
                                   im->rounding * fabs((mean - im->origin[side]) * by->value)));
        }
    }
}

static void measure(const channel_pair *pair) {
    image im = {.options = pair->options,
                .grid = pair->grid,
                .voxels = pair->voxels,
                .step = pair->step,
                .x = {pair->x[0], pair->x[1]},
                .weight = pair->weight,
                .derivative = {pair->derivative[0], pair->derivative[1]},
                .curvature = pair->curvature};
    int box = 1;
    for (int d = 0; d < im.grid.rank; d++) {
        im.rounding += (im.options->window[d] + 3) * epsilon(pair->bits);
        box *= im.options->window[d];
    }
    member *members = calloc(box, sizeof *members);
    describe(&im);
    for (int64_t p = 0; p < im.voxels; p++)
        if (weight_at(&im, p) > 0) add_box(&im, p, members);
    free(members);
    if (!pair->is_system) add_floor_terms(&im);
    *pair->value = im.value;
}

void check_lncc(const subject *s) {
    check_measure(s, s->call == call_gauss_newton, measure);
}
