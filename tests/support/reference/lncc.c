#include "lncc.h"

#include "spline.h"
#include "support/estimate.h"

static ff_status call_lncc(ff_context *ctx, const subject *s) {
    array *const *t = s->array;
    return ff_lncc(ctx, tensor_of(t[LNCC_VALUE]), tensor_of(t[LNCC_D_A]), tensor_of(t[LNCC_D_B]),
                   tensor_of(t[LNCC_A]), tensor_of(t[LNCC_B]), tensor_of(t[LNCC_WEIGHT]),
                   s->options);
}

static ff_status call_gauss_newton(ff_context *ctx, const subject *s) {
    array *const *t = s->array;
    return ff_lncc_gauss_newton(ctx, tensor_of(t[LNCC_VALUE]), tensor_of(t[LNCC_GRADIENT]),
                                tensor_of(t[LNCC_HESSIAN]), tensor_of(t[LNCC_A]),
                                tensor_of(t[LNCC_B]), tensor_of(t[LNCC_WEIGHT]), s->options);
}

subject lncc_subject(lncc_outputs outputs, array *a, array *b, array *weight,
                     const ff_similarity_options *options) {
    const bool is_system = outputs == WITH_SYSTEM;
    const int ndim = options->ndim;
    subject s = {is_system ? call_gauss_newton : call_lncc,
                 options,
                 {a, b, weight},
                 {"a", "b", "weight", "value", is_system ? "gradient" : "d_a",
                  is_system ? "hessian" : "d_b"},
                 LNCC_VALUE};
    shape batch = a->shape;
    batch.rank -= ndim + 1;
    s.array[LNCC_VALUE] = random_array(batch, a->bits, random_layout());
    for (int side = 0; side < 2; side++) {
        shape own = a->shape;
        if (is_system) own.size[own.rank - 1] = side == 0 ? ndim : ndim * (ndim + 1) / 2;
        if (is_system || outputs & (WITH_D_A << side))
            s.array[LNCC_D_A + side] = random_array(own, a->bits, random_layout());
    }
    return s;
}

void run_lncc(const subject *s) {
    EXPECT_OK(s->call(target.ctx, s));
    for (int i = LNCC_VALUE; i <= LNCC_D_B; i++)
        if (s->array[i]) array_load(s->array[i]);
}

void random_pair(shape s, int bits, layout how, array **a, array **b) {
    *a = array_new(s, bits, how);
    how.span = 0;
    *b = array_new(s, bits, how);
    for (int64_t i = 0; i < (*a)->count; i++) {
        (*a)->value[i] = random_real(-1, 1);
        (*b)->value[i] = random_real(-1, 1) - 2 * (*a)->value[i];
    }
    array_store(*a);
    array_store(*b);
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

static void add(estimate *sum, double value, double error) {
    sum->value += value;
    sum->error += error;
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
    add(&im->value, share * value, share * error);
    for (int side = 0; side < 2; side++) {
        const double by_variance = value * variance[1 - side] / denominator;
        const double own_sd = sqrt(variance[side]), other_sd = sqrt(variance[1 - side]);
        add(&im->by_floor[side], -share * by_variance, share * error / variance[side]);
        for (const member *m = members; m < members + count; m++) {
            if (m->sign == 0) continue;
            const double own = m->x[side], other = m->x[1 - side];
            add(&im->derivative[side][m->voxel],
                m->sign * each * (covariance / denominator * other - by_variance * own),
                each * error / own_sd * (1 + fabs(own) / own_sd + fabs(other) / other_sd));
            if (side == 1)
                add(&im->curvature[m->voxel], each * by_variance, each * error / variance[1]);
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
            add(&im->derivative[side][p], factor * (x - mean) * by->value,
                factor * (fabs(x - mean) * by->error +
                          im->rounding * fabs((mean - im->origin[side]) * by->value)));
        }
    }
}

/* The mean of the one-sided differences that exist, with its error. */
static estimate slope_of(const image *im, int64_t voxel, int d) {
    const int64_t at = index_along(&im->grid, d, voxel);
    const int64_t stride = product(&im->grid, d + 1, im->grid.rank) * im->step;
    const double *b = im->x[1] + voxel * im->step;
    estimate slope = {0};
    for (int way = -1; way <= 1; way += 2) {
        if (at + way < 0 || at + way == im->grid.size[d]) continue;
        const double difference = way * (b[way * stride] - *b);
        if (!isfinite(difference)) continue;
        add(&slope, difference, im->rounding * fabs(difference));
        slope.terms++;
    }
    if (slope.terms == 2) slope.value /= 2;
    return slope;
}

static estimate times(estimate x, estimate y) {
    return (estimate){.value = x.value * y.value,
                      .error = (fabs(x.value) + x.error) * y.error + x.error * fabs(y.value)};
}

static void add_share(estimate *sum, estimate term, int64_t channels) {
    add(sum, term.value / (double)channels, term.error / (double)channels);
}

static void add_system(const image *im, estimate *gradient, estimate *hessian) {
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

void check_lncc(const subject *s) {
    const ff_similarity_options *options = s->options;
    const shape all = s->array[LNCC_A]->shape;
    const int ndim = options->ndim, bits = s->array[LNCC_A]->bits;
    const int64_t channels = all.size[all.rank - 1];
    image blank = {.options = options, .grid = {.rank = ndim}, .step = channels};
    int box = 1;
    for (int d = 0; d < ndim; d++) {
        blank.grid.size[d] = all.size[all.rank - 1 - ndim + d];
        blank.rounding += (options->window[d] + 3) * epsilon(bits);
        box *= options->window[d];
    }
    const int64_t voxels = blank.voxels = volume(&blank.grid);
    const double *input[3] = {0};
    estimate *expected[MAX_ARGUMENTS] = {0};
    for (int i = 0; i <= LNCC_D_B; i++) {
        if (s->array[i] && i < LNCC_VALUE) input[i] = broadcast_values(s->array[i], all);
        if (s->array[i] && i >= LNCC_VALUE)
            expected[i] = scratch(s->array[i]->count, sizeof(estimate));
    }
    member *members = scratch(box, sizeof *members);
    estimate *sums = scratch(3 * voxels, sizeof *sums);
    for (int64_t number = 0; number < volume(&all) / voxels; number++) {
        const int64_t item = number / channels,
                      first = item * voxels * channels + number % channels;
        image im = blank;
        im.weight = input[LNCC_WEIGHT] ? input[LNCC_WEIGHT] + first : NULL;
        im.curvature = memset(sums, 0, 3 * (size_t)voxels * sizeof *sums);
        for (int side = 0; side < 2; side++) {
            im.x[side] = input[side] + first;
            im.derivative[side] = sums + (1 + side) * voxels;
        }
        describe(&im);
        for (int64_t p = 0; p < voxels; p++)
            if (weight_at(&im, p) > 0) add_box(&im, p, members);
        add_share(&expected[LNCC_VALUE][item], im.value, channels);
        if (s->call == call_gauss_newton) {
            add_system(&im, expected[LNCC_GRADIENT] + item * voxels * ndim,
                       expected[LNCC_HESSIAN] + item * voxels * ndim * (ndim + 1) / 2);
            continue;
        }
        add_floor_terms(&im);
        for (int side = 0; side < 2; side++)
            for (int64_t p = 0; p < voxels && expected[LNCC_D_A + side]; p++)
                add_share(&expected[LNCC_D_A + side][first + p * channels], im.derivative[side][p],
                          channels);
    }
    EXPECT_OK(s->call(target.ctx, s));
    for (int i = LNCC_VALUE; i <= LNCC_D_B; i++)
        if (s->array[i]) expect_estimates(s->array[i], s->name[i], expected[i], epsilon(bits));
}
