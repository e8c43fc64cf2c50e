#include "pushpull_builder.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>

pushpull_params plain_params(operation op, shape field, shape points, int order, ff_bound bound) {
    return (pushpull_params){.op = op,
                             .spread = AROUND,
                             .field = field,
                             .points = points,
                             .channels = 1,
                             .bits = 64,
                             .points_bits = 64,
                             .affine_bits = 64,
                             .sampling = ff_sampling_make(order, bound)};
}

operation random_operation(void) {
    return random_int(0, OPERATIONS - 1);
}

static ff_sampling random_sampling(int ndim) {
    static const int orders[] = {0, 1, 1, 1, 2, 3, 3, 3, 4, 5, 6, 7};
    static const double margins[] = {0.05, 0, 0.25, 2}, fills[] = {0, -7.5, NAN};
    ff_sampling s = ff_sampling_make(RANDOM_ITEM(orders),
                                     one_in(4) ? FF_BOUND_DCT2 : random_int(0, FF_BOUND_DFT));
    const bool mixes_orders = one_in(4), mixes_bounds = one_in(4);
    for (int d = 0; d < FF_MAX_DIM; d++) {
        if (mixes_orders) s.order[d] = RANDOM_ITEM(orders);
        if (mixes_bounds) s.bound[d] = random_int(0, FF_BOUND_DFT);
        if (d >= ndim) s.order[d] = s.bound[d] = -99; /* must be ignored */
    }
    s.extrapolate = one_in(3) ? random_int(FF_EXTRAPOLATE_CENTERS, FF_EXTRAPOLATE_WRAP) : 0;
    s.ties = random_int(FF_TIES_UP, FF_TIES_EVEN);
    s.mode = random_int(FF_MODE_SET, FF_MODE_SUBTRACT);
    s.margin = RANDOM_ITEM(margins);
    s.fill = RANDOM_ITEM(fills);
    s.abs = one_in(6);
    return s;
}

pushpull_params random_params(operation op, int ndim) {
    static const int longest_axis[] = {0, 150, 24, 12}, longest_row[] = {0, 70, 36, 20};
    EXPECT(ndim >= 1 && ndim <= FF_MAX_DIM, "ndim is %d", ndim);
    pushpull_params r = {
        .op = op, .field.rank = ndim, .points.rank = ndim, .broadcasts = true, .omits = true};
    r.source = random_int(0, SOURCES - 1);
    r.spread = random_int(0, SPREADS - 1);
    for (int d = 0; d < ndim; d++) {
        r.field.size[d] = random_int(1, one_in(4) ? 4 : longest_axis[ndim]);
        r.points.size[d] = random_int(1, d == ndim - 1 ? longest_row[ndim] : 3);
    }
    if (one_in(4)) r.batch = SHAPE(random_int(1, 3));
    r.channels = random_int(1, one_in(4) ? 9 : 3);
    r.bits = one_in(2) ? 32 : 64;
    r.points_bits = one_in(4) ? 96 - r.bits : r.bits;
    r.affine_bits = one_in(2) ? 32 : 64;
    r.sampling = random_sampling(ndim);
    r.units = random_int(FF_UNITS_VOXELS, FF_UNITS_EDGES);
    r.arrangement = one_in(3) ? C_ORDER : random_int(0, ARRANGEMENTS);
    return r;
}

static bool has_grid(const pushpull_params *r) {
    return r->source == GRID || r->source == AFFINE_GRID;
}

static bool has_affine(const pushpull_params *r) {
    return r->source >= AFFINE_GRID;
}

/* An affine and its points are short binary fractions, so that every product is exact in float32
 * and no rounding can take a point across a knot. */
static double round_to_32nds(double x) {
    return round(x * 32) / 32;
}

static double wild_coordinate(const pushpull_params *r) {
    static const double not_finite[] = {NAN, INFINITY, -INFINITY};
    static const double huge[] = {3e9, 1e30, FLT_MAX, DBL_MAX};
    if (has_affine(r) || one_in(4)) return RANDOM_ITEM(not_finite);
    /* Around powers of 2, types run out of fraction or of range. */
    const double power = ldexp(1, random_int(14, one_in(4) ? 65 : 33));
    const double size = one_in(8)   ? RANDOM_ITEM(huge)
                        : one_in(2) ? power + random_real(-12, 12)
                                    : power * random_real(1, 2);
    return fmin(size, r->points_bits == 32 ? FLT_MAX : DBL_MAX) * (one_in(2) ? 1 : -1);
}

/* Component d of a point that is `index` along a lattice of `count`. */
static double random_coordinate(const pushpull_params *r, int d, int64_t index, int64_t count) {
    const double n = (double)r->field.size[d], half = (r->sampling.order[d] + 1) / 2.0;
    const double stretched = (n + 3) * ((double)index + 0.5) / (double)count - 2;
    switch (r->spread) {
    case SMOOTH:
        return (double)index + (n > (double)count ? floor((n - (double)count) / 2) : 0) +
               random_real(-0.1, 0.6);
    case INSIDE: return random_real(fmin(half, n / 2), fmax(n - 1 - half, n / 2));
    case AROUND: return random_real(-half - 2, n + half + 1);
    case ON_KNOTS: return round(2 * random_real(-half - 2, n + half + 1)) / 2;
    case FAR: return random_real(-5 * n - 20, 5 * n + 20);
    default: return stretched + random_real(-0.5, 0.5);
    }
}

static ff_units units_of(const pushpull_params *r) {
    return r->source == GRID ? r->units : FF_UNITS_VOXELS;
}

static void fill_points(const pushpull_params *r, array *points) {
    const int ndim = r->field.rank;
    for (int64_t i = 0; i < points->count; i++) {
        const int d = (int)(i % ndim), axis = r->points.rank - ndim + d;
        const int64_t index = axis < 0 ? 0 : index_along(&r->points, axis, i / ndim);
        double x = random_coordinate(r, d, index, axis < 0 ? 1 : r->points.size[axis]);
        x += r->shift;
        if (has_affine(r)) x = round_to_32nds(x);
        if (!has_grid(r)) x -= (double)index;
        if (units_of(r)) x = (2 * x + 1) / (double)r->field.size[d] - 1;
        points->value[i] = r->spread == WILD && one_in(16) ? wild_coordinate(r) : x;
    }
}

/* Near the identity; an affine alone has to spread the points by itself. */
static void fill_affine_row(const pushpull_params *r, int d, int axis_shift, double *row) {
    const int ndim = r->field.rank, main = (d + axis_shift) % ndim;
    const bool alone = r->source == AFFINE_ALONE;
    const int64_t *extent = alone ? r->points.size : r->field.size;
    for (int e = 0; e < ndim; e++)
        row[e] = one_in(3) ? 0 : round_to_32nds(random_real(-2, 2) / (double)(extent[e] + 4));
    row[main] += 1;
    row[ndim] = round_to_32nds(random_real(-1, 1));
    if (!alone) return;
    const int64_t count = r->points.size[main];
    row[ndim] = round_to_32nds(random_coordinate(r, d, 0, count));
    if (count > 1 && r->spread != SMOOTH)
        row[main] = round_to_32nds((random_coordinate(r, d, count - 1, count) - row[ndim]) /
                                   (double)(count - 1));
    row[ndim] += round_to_32nds(r->shift);
}

static void fill_affine(const pushpull_params *r, array *affine) {
    const int ndim = r->field.rank, axis_shift = one_in(4) ? random_int(0, ndim - 1) : 0;
    const int64_t rows = affine->shape.size[affine->shape.rank - 2];
    for (int64_t i = 0; i * (ndim + 1) < affine->count; i++) {
        double *row = affine->value + i * (ndim + 1);
        for (int e = 0; e <= ndim; e++) row[e] = NAN; /* a last row must be ignored */
        if (i % rows < ndim) fill_affine_row(r, (int)(i % rows), axis_shift, row);
    }
}

static shape broadcast_from(shape batch, bool keeps_rank) {
    const int dropped = keeps_rank || one_in(2) ? 0 : random_int(0, batch.rank);
    shape smaller = {.rank = batch.rank - dropped};
    for (int a = 0; a < smaller.rank; a++)
        smaller.size[a] = one_in(3) ? 1 : batch.size[dropped + a];
    return smaller;
}

/* With a grid, one of the field and the affine, and one of the grid and the values, has every batch
 * axis. The result of a gather has them in full. */
static void choose_batches(const pushpull_params *r, shape *batch) {
    const bool has_values = r->op != COUNT && r->op != COUNT_BACKWARD;
    const role first = has_affine(r) && one_in(2) ? AFFINE : FIELD;
    const role second = has_values && one_in(2) ? VALUES : POINTS;
    for (role i = FIELD; i <= AFFINE; i++) {
        const bool is_whole = !r->broadcasts || (i == VALUES && r->op <= HESS);
        batch[i] = is_whole ? r->batch
                            : broadcast_from(r->batch, has_grid(r) && (i == first || i == second));
    }
}

static void choose_shapes(const pushpull_params *r, shape *shapes) {
    const int ndim = r->field.rank, derivative = traits[r->op].derivative;
    const int channels = r->op == COUNT || r->op == COUNT_BACKWARD ? 1 : r->channels;
    const shape tail = derivative ? SHAPE(channels, term_count(ndim, derivative)) : SHAPE(channels);
    choose_batches(r, shapes);
    shapes[FIELD] = join(shapes[FIELD], join(r->field, SHAPE(channels)));
    shapes[VALUES] = join(shapes[VALUES], join(r->points, tail));
    shapes[POINTS] = join(shapes[POINTS], join(r->points, SHAPE(ndim)));
    shapes[AFFINE] = join(shapes[AFFINE], SHAPE(ndim + one_in(2), ndim + 1));
}

static void choose_roles(const pushpull_params *r, bool *present) {
    for (int i = 0; i < ROLES; i++) present[i] = traits[r->op].argument[i];
    present[POINTS] = r->source != AFFINE_ALONE;
    present[AFFINE] = has_affine(r);
    const bool has_coords_gradient = !(r->op == GRAD_BACKWARD && r->sampling.abs);
    for (role i = POINTS; i <= AFFINE; i++)
        present[OUTPUT_OF(i)] &= present[i] && has_coords_gradient;
    if (!r->omits || !is_backward(r->op)) return;
    for (int i = TO_FIELD; i < ROLES; i++)
        if (present[TO_FIELD] + present[TO_VALUES] + present[TO_POINTS] + present[TO_AFFINE] > 1)
            present[i] &= !one_in(4);
    if (!present[TO_POINTS] && !present[TO_AFFINE] && one_in(2))
        present[present[TO_FIELD] ? FIELD : VALUES] = false;
}

static array *make_array(const pushpull_params *r, role i, shape s) {
    const role kind = i % TO_FIELD;
    const int bits = kind == POINTS                     ? r->points_bits
                     : kind == AFFINE                   ? r->affine_bits
                     : i == TO_VALUES && r->result_bits ? r->result_bits
                                                        : r->bits;
    layout how = r->arrangement == ARRANGEMENTS ? random_layout() : (layout){r->arrangement, 0, 0};
    how.may_repeat = i < AFFINE;
    how.span = i == r->far_role ? r->span : 0;
    if (i != POINTS && i != AFFINE) return random_array(s, bits, how);
    array *a = array_new(s, bits, how);
    (i == POINTS ? fill_points : fill_affine)(r, a);
    array_store(a);
    return a;
}

static void describe(const pushpull_params *r, const problem *p) {
    char shapes[320] = "";
    FILE *text = fmemopen(shapes, sizeof shapes - 1, "w");
    for (int i = 0; i < ROLES; i++) {
        const array *a = p->array[i];
        if (!a) continue;
        (void)fprintf(text, " %s f%d", subject_of(p).name[i], a->bits);
        for (int axis = 0; axis < a->shape.rank; axis++)
            (void)fprintf(text, "%c%" PRId64, axis ? 'x' : ':', a->shape.size[axis]);
    }
    (void)fclose(text);
    const ff_sampling *s = &r->sampling;
    note("%s%s; order %d %d %d, bound %d %d %d, extrapolate %d, mode %d, abs %d, ties %d, units "
         "%d; spread %d, "
         "arrangement %d, span %" PRId64,
         traits[r->op].name, shapes, s->order[0], s->order[1], s->order[2], s->bound[0],
         s->bound[1], s->bound[2], s->extrapolate, s->mode, s->abs, s->ties, units_of(r), r->spread,
         r->arrangement, r->span);
}

problem build_problem(const pushpull_params *r) {
    release_arrays();
    problem p = {.op = r->op, .ndim = r->field.rank, .points = r->points, .sampling = r->sampling};
    shape shapes[TO_FIELD];
    bool present[ROLES];
    choose_shapes(r, shapes);
    choose_roles(r, present);
    for (role i = 0; i < ROLES; i++)
        if (present[i]) p.array[i] = make_array(r, i, shapes[i % TO_FIELD]);

    const DLTensor *points = present[POINTS] ? &p.array[POINTS]->tensor : NULL;
    p.at = ff_coords_make(has_grid(r) ? points : NULL, has_grid(r) ? NULL : points,
                          present[AFFINE] ? &p.array[AFFINE]->tensor : NULL);
    p.at.units = units_of(r);
    if (!points && !present[VALUES] && !present[TO_VALUES])
        memcpy(p.at.points_shape, r->points.size, p.ndim * sizeof(int64_t));
    describe(r, &p);
    return p;
}

void check_pushpull(const pushpull_params *r) {
    const problem p = build_problem(r);
    expect_reference(&p);
}
