#include "mutual_information.h"

#include <float.h>
#include <stdlib.h>

#include "similarity.h"

static ff_status call_mi(ff_context *ctx, const subject *s) {
    return call_measure(ff_mutual_information, ctx, s);
}

static ff_status call_gauss_newton(ff_context *ctx, const subject *s) {
    return call_measure(ff_mutual_information_gauss_newton, ctx, s);
}

subject mi_subject(pair_outputs outputs, array *a, array *b, array *weight,
                   const ff_similarity_options *options) {
    return pair_subject(outputs == WITH_SYSTEM ? call_gauss_newton : call_mi, outputs, a, b, weight,
                        options);
}

ff_similarity_options mi_options(int ndim, int bins) {
    ff_similarity_options options = ff_similarity_options_make(ndim);
    options.bins = bins;
    return options;
}

void set_range(ff_similarity_options *options, int image, double low, double high) {
    options->has_range[image] = true;
    options->range[image][0] = low;
    options->range[image][1] = high;
}

typedef struct {
    const channel_pair *pair;
    int bins;
    double eps, low[2], high[2], scale[2], total_weight;
    double quantum;                /* of CUDA's fixed point, as a probability */
    estimate *joint, *marginal[2]; /* probabilities, and then their logarithms */
    estimate *table;               /* the value's derivative by each joint probability */
} histogram;

static double weight_at(const channel_pair *pair, int64_t voxel) {
    return pair->weight ? pair->weight[voxel * pair->step] : 1;
}

static double intensity(const channel_pair *pair, int image, int64_t voxel) {
    return pair->x[image][voxel * pair->step];
}

static void find_ranges(histogram *h) {
    const channel_pair *pair = h->pair;
    double heaviest = 0;
    for (int image = 0; image < 2; image++) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t p = 0; p < pair->voxels; p++) {
            if (weight_at(pair, p) == 0) continue;
            low = fmin(low, intensity(pair, image, p));
            high = fmax(high, intensity(pair, image, p));
            heaviest = fmax(heaviest, weight_at(pair, p));
            if (image == 0) h->total_weight += weight_at(pair, p);
        }
        const bool is_given = pair->options->has_range[image];
        h->low[image] = low = is_given ? pair->options->range[image][0] : low;
        h->high[image] = high = is_given ? pair->options->range[image][1] : high;
        h->scale[image] = low < high ? (h->bins - 3) / (high - low) : 0;
    }
    if (target.is_cuda) h->quantum = ldexp(heaviest / h->total_weight, 4 - pair->bits);
}

/* The cubic B-spline, or its first or second derivative. */
static double spline(int derivative, double x) {
    const double outer = fmax(2 - fabs(x), 0), inner = fmax(1 - fabs(x), 0);
    if (derivative == 0) return (outer * outer * outer - 4 * inner * inner * inner) / 6;
    if (derivative == 1) return (x < 0 ? 1 : -1) * (outer * outer - 4 * inner * inner) / 2;
    return outer - 4 * inner;
}

/* The bins that rounding could bring under a voxel's window, and its derivatives at them. */
typedef struct {
    int first, count;
    double position; /* in bins */
    estimate tap[3][6];
} window;

static window window_of(const histogram *h, int image, int64_t voxel) {
    const double x = fmin(fmax(intensity(h->pair, image, voxel), h->low[image]), h->high[image]);
    const double slip = 2 * h->eps * h->bins; /* of the position */
    window w = {.position = 1 + (x - h->low[image]) * h->scale[image]};
    w.first = (int)fmax(ceil(w.position - 2 - slip), 0);
    w.count = (int)fmin(floor(w.position + 2 + slip), h->bins - 1) + 1 - w.first;
    for (int i = 0; i < w.count; i++) {
        double error = 3 * slip; /* the third derivative is at most 3 */
        for (int derivative = 2; derivative >= 0; derivative--) {
            const double tap = spline(derivative, w.position - (w.first + i));
            const double rounding = 8 * (derivative > 0 ? h->eps : h->eps * tap + epsilon(64));
            w.tap[derivative][i] = (estimate){.value = tap, .error = error + rounding};
            error = (fabs(tap) + error) * slip;
        }
    }
    return w;
}

static void count_voxels(histogram *h) {
    const double summing = (double)h->pair->voxels * epsilon(64) + 16 * h->eps;
    for (int64_t p = 0; p < h->pair->voxels; p++) {
        const double share = weight_at(h->pair, p) / h->total_weight;
        if (share == 0) continue;
        const window a = window_of(h, 0, p), b = window_of(h, 1, p);
        for (int i = 0; i < a.count; i++) {
            for (int j = 0; j < b.count; j++) {
                const estimate both = times(a.tap[0][i], b.tap[0][j]);
                const double error = share * (both.error + summing * both.value) + h->quantum;
                add_estimate(&h->joint[(a.first + i) * h->bins + b.first + j], share * both.value,
                             error);
                add_estimate(&h->marginal[0][a.first + i], share * both.value, error);
                add_estimate(&h->marginal[1][b.first + j], share * both.value, error);
            }
        }
    }
}

/* Returns the entropy. A probability that is lost in its error may have any logarithm. */
static estimate take_logs(const histogram *h, estimate *probabilities, int count) {
    const double any = 3 * h->pair->bits;
    estimate entropy = {0};
    for (estimate *p = probabilities; p < probabilities + count; p++) {
        const bool is_lost = p->value <= 2 * p->error;
        const double log_p = p->value > 0 ? log(p->value) : 0;
        add_estimate(&entropy, -p->value * log_p, p->error * (is_lost ? 3 * any : 2 - log_p));
        *p = (estimate){.value = log_p, .error = is_lost ? any : 2 * p->error / p->value};
    }
    return entropy;
}

static void summarise(histogram *h) {
    const estimate of_a = take_logs(h, h->marginal[0], h->bins),
                   of_b = take_logs(h, h->marginal[1], h->bins);
    const estimate joint = take_logs(h, h->joint, h->bins * h->bins);
    estimate value = {.value = of_a.value + of_b.value, .error = of_a.error + of_b.error};
    estimate factor = {.value = 1}, gain = {.value = 1};
    if (h->pair->options->normalised) {
        gain = (estimate){.value = 1 / joint.value, .error = joint.error}; /* it is above 1 */
        value = factor = times(value, gain);
    } else {
        add_estimate(&value, -joint.value, joint.error);
    }
    *h->pair->value = value;
    for (int bin = 0; bin < h->bins * h->bins; bin++) {
        const estimate a = h->marginal[0][bin / h->bins], b = h->marginal[1][bin % h->bins];
        estimate entry = times(factor, h->joint[bin]);
        add_estimate(&entry, -a.value - b.value, a.error + b.error);
        h->table[bin] = times(gain, entry);
    }
}

/* A derivative of the value by one voxel's intensity, with the table and the ranges fixed. */
static estimate derivative_at(const histogram *h, const window windows[2], int64_t voxel, int image,
                              int order) {
    const window *a = &windows[0], *b = &windows[1];
    estimate sum = {0};
    for (int i = 0; i < a->count; i++) {
        for (int j = 0; j < b->count; j++) {
            const estimate term =
                times(times(a->tap[image == 0 ? order : 0][i], b->tap[image == 1 ? order : 0][j]),
                      h->table[(a->first + i) * h->bins + b->first + j]);
            add_estimate(&sum, term.value, term.error);
        }
    }
    const double x = intensity(h->pair, image, voxel);
    const bool is_clamped = x < h->low[image] || x > h->high[image];
    const double share = is_clamped ? 0 : weight_at(h->pair, voxel) / h->total_weight;
    return times(sum, (estimate){.value = share * pow(h->scale[image], order)});
}

/* Raising an end of the range moves each voxel down, by more the nearer it is to that end. */
static void add_range_terms(const histogram *h, int image) {
    const channel_pair *pair = h->pair;
    const double ends[] = {h->low[image], h->high[image]};
    estimate by_end[2] = {0}, *derivative = pair->derivative[image];
    double ties[2] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t p = 0; p < pair->voxels; p++) {
            const double x = intensity(pair, image, p);
            for (int end = 0; end < 2 && weight_at(pair, p) > 0; end++) {
                if (pass == 0) {
                    const double nearness = (x - ends[1 - end]) / (ends[end] - ends[1 - end]);
                    add_estimate(&by_end[end], -nearness * derivative[p].value,
                                 derivative[p].error + 32 * h->eps * fabs(derivative[p].value));
                    ties[end] += x == ends[end];
                } else if (x == ends[end]) {
                    add_estimate(&derivative[p], by_end[end].value / ties[end],
                                 by_end[end].error / ties[end]);
                }
            }
        }
    }
}

static void differentiate(const histogram *h) {
    const channel_pair *pair = h->pair;
    for (int64_t p = 0; p < pair->voxels; p++) {
        if (weight_at(pair, p) == 0) continue;
        const window windows[] = {window_of(h, 0, p), window_of(h, 1, p)};
        for (int image = 0; image < 2; image++)
            pair->derivative[image][p] = derivative_at(h, windows, p, image, 1);
        if (!pair->is_system) continue;
        pair->curvature[p] = derivative_at(h, windows, p, 1, 2);
        pair->curvature[p].value = fmax(-pair->curvature[p].value, 0);
    }
    for (int image = 0; image < 2 && !pair->is_system; image++)
        if (!pair->options->has_range[image] && h->scale[image] > 0) add_range_terms(h, image);
}

static void measure(const channel_pair *pair) {
    const int bins = pair->options->bins;
    histogram h = {.pair = pair, .bins = bins, .eps = epsilon(pair->bits)};
    find_ranges(&h);
    if (h.total_weight == 0) return;
    h.joint = calloc(2 * (size_t)bins * (bins + 1), sizeof(estimate));
    h.table = h.joint + bins * bins;
    h.marginal[0] = h.table + bins * bins;
    h.marginal[1] = h.marginal[0] + bins;
    count_voxels(&h);
    summarise(&h);
    differentiate(&h);
    free(h.joint);
}

void check_mi(const subject *s) {
    check_measure(s, s->call == call_gauss_newton, measure);
}

/* Each d_value is a power of two, which scales exactly. The second step has a new workspace. */
void check_mi_in_two_steps(const subject *s) {
    const ff_similarity_options *options = s->options;
    array *const *t = s->array;
    const DLTensor *a = &t[PAIR_A]->tensor, *b = &t[PAIR_B]->tensor,
                   *weight = tensor_of(t[PAIR_WEIGHT]);
    const int bits = t[PAIR_A]->bits;
    const shape batch = t[PAIR_VALUE]->shape, all = t[PAIR_A]->shape;
    const shape of_item = SHAPE(all.size[all.rank - 1], FF_MI_TABLE_SIZE(options->bins));
    array *table = array_new(join(batch, of_item), bits, (layout){0}),
          *d_value = array_new(batch, bits, (layout){0});
    for (int64_t item = 0; item < d_value->count; item++) d_value->value[item] = -(1 << item % 3);
    array_store(d_value);
    array_store(table);

    const double *value = copy_values(t[PAIR_VALUE]);
    array_fill(t[PAIR_VALUE], NAN);
    EXPECT_OK(ff_mutual_information_forward(target.ctx, &t[PAIR_VALUE]->tensor, &table->tensor, a,
                                            b, weight, options));
    expect_bits(t[PAIR_VALUE], value);
    array_load(table);
    array_store(table);

    double *expected[] = {copy_values(t[PAIR_D_A]), copy_values(t[PAIR_D_B])};
    EXPECT_OK(ff_mutual_information_backward(NULL, &t[PAIR_D_A]->tensor, &t[PAIR_D_B]->tensor,
                                             &d_value->tensor, &table->tensor, a, b, weight,
                                             options));
    for (int image = 0; image < 2; image++) {
        for (int64_t i = 0; i < volume(&all); i++)
            expected[image][i] *= d_value->value[i / (volume(&all) / d_value->count)];
        expect_values(t[PAIR_D_A + image], expected[image], FLT_MIN);
    }
    expect_untouched(d_value);
    expect_untouched(table);
}
