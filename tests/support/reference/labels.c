#include "labels.h"

#include <stdlib.h>

#define ROUND_OFF 1e-10

typedef struct {
    double label, weight;
    int64_t place;
} ballot;

static int nearer_then_upper(const void *a, const void *b) {
    const double x = fabs(((const voter *)a)->past - ROUND_OFF);
    const double y = fabs(((const voter *)b)->past - ROUND_OFF);
    return (x > y) - (x < y);
}

static int by_label_then_place(const void *a, const void *b) {
    const ballot *x = a, *y = b;
    if (x->label != y->label) return x->label < y->label ? -1 : 1;
    return x->place < y->place ? -1 : 1;
}

double reference_vote(const double *labels, int ndim, voters axis[FF_MAX_DIM]) {
    shape box = {ndim, {0}};
    for (int d = 0; d < ndim; d++) {
        qsort(axis[d].at, axis[d].count, sizeof(voter), nearer_then_upper);
        box.size[d] = axis[d].count;
    }
    const int64_t count = volume(&box);
    ballot *ballots = calloc(count, sizeof *ballots);
    for (int64_t i = 0; i < count; i++) {
        int64_t offset = 0;
        ballots[i] = (ballot){0, 1, i};
        for (int d = 0; d < ndim; d++) {
            const voter *v = &axis[d].at[index_along(&box, d, i)];
            offset = offset < 0 || v->offset < 0 ? -1 : offset + v->offset;
            ballots[i].weight *= v->weight;
        }
        if (offset >= 0) ballots[i].label = labels[offset];
    }
    qsort(ballots, count, sizeof *ballots, by_label_then_place);
    ballot best = {0};
    for (int64_t i = 0; i < count;) {
        ballot sum = ballots[i++];
        while (i < count && ballots[i].label == sum.label) sum.weight += ballots[i++].weight;
        const double lead = sum.weight - best.weight;
        if (lead > ROUND_OFF || (lead > -ROUND_OFF && sum.place < best.place)) best = sum;
    }
    free(ballots);
    return best.label;
}

void fill_with_labels(array *a, int count, int longest) {
    double *ids = scratch(count, sizeof *ids);
    for (int k = 1; k < count; k++) ids[k] = one_in(2) ? random_element(a->bits) : k;
    for (int64_t i = 0; i < a->count;) {
        const double id = ids[random_int(0, count - 1)];
        for (int left = random_int(1, longest); left > 0 && i < a->count; left--)
            a->value[i++] = id;
    }
    array_store(a);
}

static ff_status call_resize_labels(ff_context *ctx, const subject *s) {
    return ff_resize_labels(ctx, tensor_of(s->array[1]), tensor_of(s->array[0]), s->options);
}

subject resize_labels_subject(array *out, array *labels, const ff_resize_labels_options *options) {
    return (subject){call_resize_labels, options, {labels, out}, {"labels", "out"}, 1};
}

/* Lists the voxels that sample j of m overlaps on axis d. */
static void find_voters(const ff_resize_labels_options *options, int d, double n, double m,
                        double j, int64_t stride, voters *list) {
    const double ratio = n / m;
    const double scales[] = {ratio, m > 1 ? (n - 1) / (m - 1) : 0, ratio, ratio, options->scale[d]};
    const double shifts[] = {(ratio - 1) / 2, 0, 0, ratio - 1, options->shift[d]};
    const double a = scales[options->anchor[d]], radius = fmax(a, 1) / 2;
    const double x = fmax(-0.5, fmin(a * j + shifts[options->anchor[d]], n - 0.5));
    list->count = 0;
    for (int64_t k = (int64_t)fmax(x - radius, 0); k < (int64_t)fmin(x + radius + 2, n); k++) {
        const double past = (double)k - x;
        const double overlap = fmin(past + 0.5, radius) - fmax(past - 0.5, -radius);
        if (overlap > ROUND_OFF) list->at[list->count++] = (voter){k * stride, overlap, past};
    }
}

void expect_resized_labels(array *out, array *labels, const ff_resize_labels_options *options) {
    const int ndim = options->ndim, rank = out->shape.rank, first = rank - 1 - ndim;
    shape in = out->shape;
    voters axis[FF_MAX_DIM] = {0};
    for (int d = 0; d < ndim; d++) {
        in.size[first + d] = labels->shape.size[labels->shape.rank - 1 - ndim + d];
        axis[d].at = scratch(in.size[first + d], sizeof(voter));
    }
    const double *values = broadcast_values(labels, in);
    double *expected = scratch(out->count, sizeof *expected);
    for (int64_t i = 0; i < out->count; i++) {
        for (int d = 0, a = first; d < ndim; d++, a++)
            find_voters(options, d, (double)in.size[a], (double)out->shape.size[a],
                        (double)index_along(&out->shape, a, i), product(&in, a + 1, rank),
                        &axis[d]);
        const int64_t item = i / product(&out->shape, first, rank);
        expected[i] = reference_vote(
            values + item * product(&in, first, rank) + i % in.size[rank - 1], ndim, axis);
    }
    const subject s = resize_labels_subject(out, labels, options);
    EXPECT_OK(s.call(target.ctx, &s));
    expect_values(out, expected, 0);
}
