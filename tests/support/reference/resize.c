#include "resize.h"

#include <inttypes.h>
#include <stdio.h>

#include "spline.h"
#include "support/estimate.h"

static ff_status call_resize(ff_context *ctx, const subject *s) {
    return ff_resize(ctx, &s->array[1]->tensor, &s->array[0]->tensor, s->options);
}

static ff_status call_restrict(ff_context *ctx, const subject *s) {
    return ff_restrict(ctx, &s->array[1]->tensor, &s->array[0]->tensor, s->options);
}

subject resize_subject(direction way, array *out, array *in, const ff_resizing *resizing) {
    return way == RESIZE ? (subject){call_resize, resizing, {in, out}, {"field", "out"}, 1}
                         : (subject){call_restrict, resizing, {in, out}, {"values", "out"}, 1};
}

ff_resizing random_resizing(int ndim) {
    ff_resizing r = ff_resizing_make(ndim, 0, FF_BOUND_ZERO);
    const bool shared = one_in(2);
    for (int d = 0; d < ndim; d++) {
        r.order[d] = d && shared ? r.order[0] : random_int(0, one_in(2) ? 3 : FF_MAX_ORDER);
        r.bound[d] = d && shared ? r.bound[0] : random_int(0, FF_BOUND_DFT);
        r.anchor[d] = d && shared ? r.anchor[0] : random_int(0, FF_ANCHOR_NONE);
        r.antialias[d] = d && shared ? r.antialias[0] : one_in(2);
        r.scale[d] = random_int(0, 40) / 16.0;
        r.shift[d] = random_int(-80, 80) / (one_in(4) ? 2.0 : 16.0);
    }
    r.mode = random_int(FF_MODE_SET, FF_MODE_SUBTRACT);
    return r;
}

/* x = (step j + start) / den. An anchor's three are whole numbers. */
typedef struct {
    double step, start, den;
} positions;

static positions positions_of(const ff_resizing *r, int d, double n, double m) {
    switch (r->anchor[d]) {
    case FF_ANCHOR_EDGES: return (positions){2 * n, n - m, 2 * m};
    case FF_ANCHOR_CENTERS: return m > 1 ? (positions){n - 1, 0, m - 1} : (positions){0, 0, 1};
    case FF_ANCHOR_FIRST: return (positions){n, 0, m};
    case FF_ANCHOR_LAST: return (positions){n, n - m, m};
    default: return (positions){r->scale[d], r->shift[d], 1};
    }
}

/* The spline at t is the weight that a point at t gives to sample 0. */
static double spline_at(int order, double t) {
    const taps around = find_taps(0, t, 1, order, FF_BOUND_ZERO);
    for (int j = 0; j <= order; j++)
        if (around.sign[j]) return around.weight[0][j];
    return 0;
}

typedef struct {
    int64_t index;
    double weight, error; /* the error is in epsilons */
} entry;

/* A weight takes three roundings for each degree, and two for its position and its total. */
static int64_t unstretched_row(entry *row, double top, double den, int64_t n, int order,
                               int bound) {
    const double cell = floor(top / den);
    const taps t = den == 1 ? find_taps(0, top, n, order, bound)
                            : find_taps((int64_t)cell, (top - cell * den) / den, n, order, bound);
    int64_t count = 0;
    for (int j = 0; j <= order; j++)
        if (t.sign[j]) row[count++] = (entry){t.index[j], t.sign[j] * t.weight[0][j], 2 * order};
    return count;
}

static int64_t antialiased_row(entry *row, double top, positions p, int64_t n, int order,
                               int bound) {
    const int64_t cell = (int64_t)floor(top / p.den);
    const int64_t radius = (int64_t)(p.step / p.den * (order + 1) / 2) + 2;
    int64_t count = 0;
    double total = 0;
    for (int64_t k = cell - radius; k <= cell + radius; k++) {
        const double t = (top - (double)k * p.den) / p.step, weight = spline_at(order, t);
        if (bound == FF_BOUND_REPLICATE && (k < 0 || k >= n)) continue;
        const taps folded = find_taps(k, 0, n, 0, bound);
        total += weight;
        if (folded.sign[0] && (weight > 0 || (order > 0 && 2 * fabs(t) <= order + 1)))
            row[count++] = (entry){folded.index[0], folded.sign[0] * weight, 0};
    }
    if (total == 0) {
        row[0] = (entry){cell < 0 ? 0 : n - 1, 1, 0};
        return 1;
    }
    /* Its own error, and its part of the errors of the terms of the total. */
    for (int64_t i = 0; i < count; i++) {
        row[i].weight /= total;
        row[i].error =
            (2 * order + 1) * (1 + fabs(row[i].weight) * (double)(2 * radius + 1)) / total;
    }
    return count;
}

/* Applies the matrix of spatial axis d, and gives that axis its new size. */
static estimate *apply_axis(direction way, const estimate *from, shape *s, int64_t size,
                            const ff_resizing *r, int d, double eps) {
    const int axis = s->rank - 1 - r->ndim + d;
    const int64_t old = s->size[axis], n = way == RESIZE ? old : size, m = old + size - n;
    const int64_t outer = product(s, 0, axis), inner = product(s, axis + 1, s->rank);
    const positions p = positions_of(r, d, (double)n, (double)m);
    estimate *to = scratch(outer * size * inner, sizeof *to);
    entry *row = scratch((int64_t)(p.step / p.den + 2) * (FF_MAX_ORDER + 1), sizeof *row);
    for (int64_t j = 0; j < m; j++) {
        const double top = p.step * (double)j + p.start;
        const int64_t count = r->antialias[d] && p.step > p.den
                                  ? antialiased_row(row, top, p, n, r->order[d], r->bound[d])
                                  : unstretched_row(row, top, p.den, n, r->order[d], r->bound[d]);
        for (const entry *e = row; e < row + count; e++) {
            const int64_t source = way == RESIZE ? e->index : j, sink = e->index + j - source;
            for (int64_t o = 0; o < outer; o++) {
                for (int64_t i = 0; i < inner; i++) {
                    const estimate *part = &from[(o * old + source) * inner + i];
                    estimate *sum = &to[(o * size + sink) * inner + i];
                    const bool is_sure = fabs(e->weight) > e->error * eps;
                    if (part->outcome != FINITE) worsen(sum, is_sure ? part->outcome : UNDEFINED);
                    sum->value += e->weight * part->value;
                    sum->magnitude += fabs(e->weight) * part->magnitude;
                    sum->error += fabs(e->weight) * tolerance_of(part, eps) +
                                  e->error * eps * part->magnitude;
                    sum->terms++;
                }
            }
        }
    }
    s->size[axis] = size;
    return to;
}

static int64_t size_from_end(const shape *s, int back) {
    return back <= s->rank ? s->size[s->rank - back] : 1;
}

/* Broadcasts or sums the batch axes onto those of `out`. */
static estimate *match_batch_axes(const estimate *from, const shape *s, const array *out,
                                  int core_rank, int mode, double eps) {
    estimate *to = scratch(out->count, sizeof *to);
    for (int64_t i = 0; mode != FF_MODE_SET && i < out->count; i++)
        add_term(&to[i], out->value[i], 1, 0);
    const int64_t core = product(s, s->rank - core_rank, s->rank);
    int64_t sizes[MAX_RANK + 1] = {0}, items = 1;
    for (int back = core_rank + 1; back <= MAX_RANK; back++) {
        const int64_t size = size_from_end(s, back);
        items *= sizes[back] = size == 1 ? size_from_end(&out->shape, back) : size;
    }
    for (int64_t item = 0; item < items; item++) {
        int64_t rest = item, source = 0, sink = 0, source_step = core, sink_step = core;
        for (int back = core_rank + 1; back <= MAX_RANK; rest /= sizes[back++]) {
            source += rest % sizes[back] % size_from_end(s, back) * source_step;
            sink += rest % sizes[back] % size_from_end(&out->shape, back) * sink_step;
            source_step *= size_from_end(s, back);
            sink_step *= size_from_end(&out->shape, back);
        }
        for (int64_t i = 0; i < core; i++)
            add_multiple(&to[sink + i], &from[source + i], mode == FF_MODE_SUBTRACT ? -1 : 1, eps);
    }
    return to;
}

static void note_case(direction way, const array *out, const array *in, const ff_resizing *r) {
    char text[512];
    int length =
        sprintf(text, "%s, types %#x to %#x, mode %d, ranks %d to %d, %" PRId64 " channels",
                way == RESIZE ? "resize" : "restrict", in->bits, out->bits, r->mode, in->shape.rank,
                out->shape.rank, size_from_end(&in->shape, 1));
    for (int d = 0; d < r->ndim; d++)
        length += sprintf(
            text + length,
            "; %" PRId64 " to %" PRId64 " order %d %s anchor %d (%g, %g) antialias %d",
            size_from_end(&in->shape, r->ndim + 1 - d), size_from_end(&out->shape, r->ndim + 1 - d),
            r->order[d], ff_bound_name(r->bound[d]), r->anchor[d], r->scale[d], r->shift[d],
            r->antialias[d]);
    note("%s", text);
}

void expect_resized(direction way, array *out, array *in, const ff_resizing *resizing) {
    note_case(way, out, in, resizing);
    const double eps = epsilon(in->bits == 64 ? 64 : 32);
    const int ndim = resizing->ndim;
    shape s = in->shape;
    estimate *e = scratch(in->count, sizeof *e);
    for (int64_t i = 0; i < in->count; i++) add_term(&e[i], in->value[i], 1, 0);
    for (int d = 0; d < ndim; d++)
        e = apply_axis(way, e, &s, size_from_end(&out->shape, ndim + 1 - d), resizing, d, eps);
    e = match_batch_axes(e, &s, out, ndim + 1, way == RESIZE ? FF_MODE_SET : resizing->mode, eps);
    const subject call = resize_subject(way, out, in, resizing);
    EXPECT_OK(call.call(target.ctx, &call));
    expect_estimates(out, "out", e, eps);
    expect_untouched(in);
}
