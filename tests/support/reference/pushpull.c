/* The reference for pushpull: float64, one tap at a time, with error bounds. */
#include "support/problems/pushpull.h"
#include "spline.h"
#include "support/estimate.h"

#define MAX_STENCIL ((FF_MAX_ORDER + 1) * (FF_MAX_ORDER + 1) * (FF_MAX_ORDER + 1))

typedef struct {
    const problem *p;
    const int64_t *size; /* of the field */
    int64_t channels, terms;
    int batch_rank[ROLES];
    shape batch;
    double eps;
    estimate *output[ROLES];
    int64_t start[ROLES]; /* of the current batch item */
} reference;

typedef struct {
    enum { KEPT, DROPPED, INVALID } status;
    double affine_input[FF_MAX_DIM + 1]; /* what the affine multiplies */
    taps axis[FF_MAX_DIM];
} point;

/* How often each axis is differentiated. */
typedef struct {
    int along[FF_MAX_DIM];
} partial;

/* The stored voxels that a point touches. */
typedef struct {
    int count;
    int64_t voxel[MAX_STENCIL];
    double weight[MAX_STENCIL], weight_error;
    double total[MAX_STENCIL]; /* of all the taps on that voxel */
} stencil;

static const double *input(const reference *ref, role r) {
    return ref->p->array[r] ? ref->p->array[r]->value + ref->start[r] : NULL;
}

static estimate *output(const reference *ref, role r) {
    return ref->output[r] ? ref->output[r] + ref->start[r] : NULL;
}

static bool is_inside(const ff_sampling *sampling, double x, int64_t n) {
    if (sampling->extrapolate == FF_EXTRAPOLATE_VOXELS) return x >= -0.5 && x < (double)n - 0.5;
    const double margin =
        sampling->margin + (sampling->extrapolate == FF_EXTRAPOLATE_EDGES ? 0.5 : 0);
    return sampling->extrapolate == FF_EXTRAPOLATE_ALWAYS ||
           sampling->extrapolate == FF_EXTRAPOLATE_WRAP ||
           (x >= -margin && x <= (double)(n - 1) + margin);
}

static double voxels_per_unit(const reference *ref, int d) {
    const int64_t units = ref->p->at.units;
    return units == FF_UNITS_VOXELS ? 1 : (double)(ref->size[d] - (units == FF_UNITS_CENTERS)) / 2;
}

static double in_voxels(const reference *ref, int d, double g) {
    if (ref->p->at.units == FF_UNITS_VOXELS) return g;
    const double scale = voxels_per_unit(ref, d),
                 shift = ref->p->at.units == FF_UNITS_EDGES ? 0.5 : 0;
    return ref->p->array[POINTS]->bits == 64 ? (g + 1) * scale - shift
                                             : ((float)g + 1) * (float)scale - (float)shift;
}

static taps axis_taps(const ff_sampling *s, int d, int64_t origin, double x, int64_t n) {
    const double position = (double)origin + x, last = (double)n - 1;
    if (s->extrapolate == FF_EXTRAPOLATE_WRAP && (position < 0 || position > last)) {
        origin = 0;
        x = n == 1 ? 0 : position < 0 ? last - fmod(-position, last) : fmod(position, last);
    }
    if (s->order[d] == 0) x = break_tie(origin, x, n, s->bound[d], s->ties);
    return find_taps(origin, x, n, s->order[d], s->bound[d]);
}

static point locate(const reference *ref, int64_t number) {
    const problem *p = ref->p;
    const double *given = input(ref, POINTS), *affine = input(ref, AFFINE);
    point at = {KEPT, {1, 1, 1, 1}, {{0}}};
    int64_t origin[FF_MAX_DIM] = {0};
    double x[FF_MAX_DIM] = {0};
    for (int d = 0; d < p->ndim; d++) {
        if (!p->at.grid) origin[d] = index_along(&p->points, d, number);
        if (given) x[d] = in_voxels(ref, d, given[number * p->ndim + d]);
        at.affine_input[d] = (double)origin[d] + x[d];
    }
    for (int d = 0; affine && d < p->ndim; d++) {
        origin[d] = 0;
        x[d] = 0;
        for (int e = 0; e <= p->ndim; e++)
            x[d] += affine[d * (p->ndim + 1) + e] * at.affine_input[e];
    }
    for (int d = 0; d < p->ndim; d++) {
        if (!isfinite(x[d])) at.status = INVALID;
        if (at.status == KEPT && !is_inside(&p->sampling, (double)origin[d] + x[d], ref->size[d]))
            at.status = DROPPED;
    }
    for (int d = 0; at.status == KEPT && d < p->ndim; d++)
        at.axis[d] = axis_taps(&p->sampling, d, origin[d], x[d], ref->size[d]);
    return at;
}

static partial partial_of_term(int ndim, int derivative, int term) {
    static const partial mixed[] = {{{1, 1, 0}}, {{1, 0, 1}}, {{0, 1, 1}}};
    if (term >= ndim) return mixed[term - ndim];
    partial result = {{0}};
    result.along[term] = derivative;
    return result;
}

/* Whether the boundary or a knot makes the tap's weight 0, whatever the rounding. */
static bool has_zero_weight(const problem *p, const taps *t, int derivative, int j) {
    const bool is_exact = p->position_error == 0 && (derivative == 0 || t->count <= 4);
    return !t->sign[j] || (is_exact && t->weight[derivative][j] == 0);
}

static double total_weight(const taps *t, int derivative, int j) {
    double total = 0;
    for (int k = 0; k < t->count; k++)
        if (t->index[k] == t->index[j]) total += t->sign[k] * t->weight[derivative][k];
    return total;
}

/* No weight or first derivative is above 1, and each further derivative can double that. So on each
 * axis, a weight's error is that of its coordinate plus a few roundings. */
static void find_stencil(const reference *ref, const point *at, partial wrt, stencil *s) {
    const problem *p = ref->p;
    const bool absolute = p->sampling.abs && traits[p->op].derivative == 1;
    s->count = at->status == KEPT;
    s->voxel[0] = 0;
    s->weight[0] = s->total[0] = 1;
    s->weight_error = p->ndim * (2 * ref->eps + p->position_error);
    for (int d = 0; d < p->ndim; d++) {
        const taps *t = &at->axis[d];
        int count = 0;
        for (int j = 0; j < t->count; j++)
            count += has_zero_weight(p, t, wrt.along[d], j) ? 0 : s->count;
        for (int i = s->count - 1, to = count; i >= 0; i--) {
            const int64_t voxel = s->voxel[i];
            const double weight = s->weight[i], total = s->total[i];
            for (int j = 0; j < t->count; j++) {
                if (has_zero_weight(p, t, wrt.along[d], j)) continue;
                const double w = t->sign[j] * t->weight[wrt.along[d]][j];
                s->voxel[--to] = voxel * ref->size[d] + t->index[j];
                s->weight[to] = weight * (absolute ? fabs(w) : w);
                s->total[to] = total * (absolute ? w : total_weight(t, wrt.along[d], j));
            }
        }
        s->count = count;
        s->weight_error *= 1 << wrt.along[d];
    }
}

/* Taps that cancel on one voxel may or may not pass on what is not finite. */
static void add_tap(estimate *sum, double datum, const stencil *s, int i) {
    add_term(sum, datum, isfinite(datum) ? s->weight[i] : s->total[i], s->weight_error);
}

static estimate gather(const reference *ref, const stencil *s, int64_t channel) {
    const double *field = input(ref, FIELD) + channel;
    estimate sum = {0};
    for (int i = 0; i < s->count; i++) add_tap(&sum, field[s->voxel[i] * ref->channels], s, i);
    return sum;
}

static void scatter(const reference *ref, const stencil *s, int64_t channel, double value) {
    estimate *field = output(ref, TO_FIELD) + channel;
    if (ref->p->sampling.mode == FF_MODE_SUBTRACT) value = -value;
    for (int i = 0; i < s->count; i++) add_tap(&field[s->voxel[i] * ref->channels], value, s, i);
}

static int64_t value_index(const reference *ref, int64_t number, int64_t channel, int term) {
    return (number * ref->channels + channel) * ref->terms + term;
}

static double value_at(const reference *ref, int64_t index) {
    return ref->p->array[VALUES] ? input(ref, VALUES)[index] : 1;
}

static void sample_and_splat(const reference *ref, const point *at, int64_t number) {
    const problem *p = ref->p;
    for (int term = 0; term < ref->terms; term++) {
        stencil s;
        find_stencil(ref, at, partial_of_term(p->ndim, traits[p->op].derivative, term), &s);
        for (int64_t c = 0; c < ref->channels; c++) {
            const int64_t index = value_index(ref, number, c, term);
            if (p->array[TO_FIELD]) scatter(ref, &s, c, value_at(ref, index));
            if (!p->array[TO_VALUES]) continue;
            estimate sum = gather(ref, &s, c);
            if (at->status == DROPPED && p->op == PULL) add_term(&sum, p->sampling.fill, 1, 0);
            if (at->status == INVALID) worsen(&sum, NOT_A_NUMBER);
            add_multiple(&output(ref, TO_VALUES)[index], &sum, 1, ref->eps);
        }
    }
}

static estimate derivative_along(const reference *ref, const point *at, int64_t number, int axis) {
    estimate derivative = {.outcome = at->status == INVALID ? NOT_A_NUMBER : FINITE};
    for (int term = 0; at->status == KEPT && term < ref->terms; term++) {
        partial wrt = partial_of_term(ref->p->ndim, traits[ref->p->op].derivative, term);
        wrt.along[axis]++;
        /* At order 1, a derivative that is not finite counts as 0 at a knot. It may do so where
         * the two taps cancel, which is on the face of a boundary that negates. */
        const taps *t = &at->axis[axis];
        const bool is_linear = traits[ref->p->op].derivative == 0 && t->count == 2;
        const bool is_at_knot = is_linear && t->weight[0][1] == 0;
        const bool cancels = is_linear && t->sign[0] * t->sign[1] < 0 && total_weight(t, 0, 0) == 0;
        stencil s;
        find_stencil(ref, at, wrt, &s);
        for (int64_t c = 0; c < ref->channels; c++) {
            estimate sum = gather(ref, &s, c);
            if (is_at_knot && sum.outcome == NOT_FINITE)
                sum = (estimate){.outcome = ref->p->position_error == 0 ? FINITE : UNDEFINED};
            if (cancels && sum.outcome == NOT_FINITE) sum = (estimate){.outcome = UNDEFINED};
            const double value = value_at(ref, value_index(ref, number, c, term));
            if (value != 0) add_multiple(&derivative, &sum, value, ref->eps);
        }
    }
    return derivative;
}

static void differentiate_point(const reference *ref, const point *at, int64_t number) {
    const int ndim = ref->p->ndim;
    const double *affine = input(ref, AFFINE);
    estimate *to_points = output(ref, TO_POINTS), *to_affine = output(ref, TO_AFFINE);
    for (int d = 0; d < ndim; d++) {
        const estimate derivative = derivative_along(ref, at, number, d);
        for (int e = 0; to_points && e < ndim; e++)
            if (affine || e == d)
                add_multiple(&to_points[number * ndim + e], &derivative,
                             affine ? affine[d * (ndim + 1) + e] : voxels_per_unit(ref, d),
                             ref->eps);
        for (int e = 0; to_affine && e <= ndim; e++)
            add_multiple(&to_affine[d * (ndim + 1) + e], &derivative, at->affine_input[e],
                         ref->eps);
    }
}

/* The batch axes are those before an array's own, lined up from the right. */
static void find_batch(reference *ref) {
    const problem *p = ref->p;
    const int own[] = {p->ndim + 1, p->points.rank + 1 + (traits[p->op].derivative > 0),
                       p->points.rank + 1, 2};
    ref->batch.rank = MAX_RANK;
    for (int a = 0; a < MAX_RANK; a++) ref->batch.size[a] = 1;
    for (int r = 0; r < ROLES; r++) {
        if (!p->array[r]) continue;
        const int rank = ref->batch_rank[r] = p->array[r]->shape.rank - own[r % TO_FIELD];
        for (int a = 0; a < rank; a++)
            if (p->array[r]->shape.size[a] != 1)
                ref->batch.size[MAX_RANK - rank + a] = p->array[r]->shape.size[a];
    }
}

static void seek_item(reference *ref, int64_t item) {
    for (int r = 0; r < ROLES; r++) {
        ref->start[r] = 0;
        for (int a = 0; a < ref->batch_rank[r]; a++) {
            const shape *s = &ref->p->array[r]->shape;
            const int64_t index = index_along(&ref->batch, MAX_RANK - ref->batch_rank[r] + a, item);
            if (s->size[a] > 1) ref->start[r] += index * product(s, a + 1, s->rank);
        }
    }
}

static reference begin_reference(const problem *p) {
    const array *field = p->array[FIELD] ? p->array[FIELD] : p->array[TO_FIELD];
    reference ref = {.p = p,
                     .size = &field->shape.size[field->shape.rank - 1 - p->ndim],
                     .channels = field->shape.size[field->shape.rank - 1],
                     .terms = term_count(p->ndim, traits[p->op].derivative),
                     .eps = epsilon(field->bits)};
    find_batch(&ref);
    for (int r = TO_FIELD; r < ROLES; r++)
        if (p->array[r]) ref.output[r] = scratch(p->array[r]->count, sizeof(estimate));
    const array *sum = p->sampling.mode == FF_MODE_SET ? NULL : p->array[TO_FIELD];
    for (int64_t i = 0; sum && i < sum->count; i++)
        add_term(&ref.output[TO_FIELD][i], sum->value[i], 1, 0);
    return ref;
}

void expect_reference(const problem *p) {
    reference ref = begin_reference(p);
    for (int64_t item = 0; item < volume(&ref.batch); item++) {
        seek_item(&ref, item);
        for (int64_t number = 0; number < volume(&p->points); number++) {
            const point at = locate(&ref, number);
            if (p->array[TO_FIELD] || p->array[TO_VALUES]) sample_and_splat(&ref, &at, number);
            if (p->array[TO_POINTS] || p->array[TO_AFFINE]) differentiate_point(&ref, &at, number);
        }
    }
    /* A float32 scatter is accurate to 10^-5 of the magnitudes, however many terms it has. */
    const int most_terms = (int)fmin(1e-5 / ref.eps - 1, 1e9);
    for (int64_t i = 0; p->array[TO_FIELD] && i < p->array[TO_FIELD]->count; i++)
        if (ref.output[TO_FIELD][i].terms > most_terms) ref.output[TO_FIELD][i].terms = most_terms;
    EXPECT_OK(call_in(target.ctx, p));
    for (int r = 0; r < ROLES; r++) {
        array *a = p->array[r];
        if (a && r < TO_FIELD) expect_untouched(a);
        if (a && r >= TO_FIELD)
            expect_estimates(a, traits[p->op].argument[r], ref.output[r],
                             fmax(ref.eps, epsilon(a->bits)));
    }
}
