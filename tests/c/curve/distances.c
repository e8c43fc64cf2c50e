/* Distances to curves, against a dense search of what ff_pull gives. */
#include "support/subject.h"

enum { POINTS, COEFFICIENTS, DISTANCE, TIME, DENSE = 400 };

static ff_status call(ff_context *ctx, const subject *s) {
    return ff_curve_distance(ctx, tensor_of(s->array[DISTANCE]), tensor_of(s->array[TIME]),
                             tensor_of(s->array[POINTS]), tensor_of(s->array[COEFFICIENTS]),
                             s->options);
}

static subject subject_of(const ff_curve_search *search, array *points, array *coefficients) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    shape leading = points->shape;
    leading.rank--;
    return (subject){
        call,
        search,
        {points, coefficients, random_array(leading, 64, how), random_array(leading, 64, how)},
        {"points", "coefficients", "distance", "time"},
        DISTANCE};
}

static void run(const subject *s) {
    EXPECT_OK(call(target.ctx, s));
    array_load(s->array[DISTANCE]);
    array_load(s->array[TIME]);
}

static const double *curve_at(const subject *s, const double *times, int64_t count) {
    const ff_curve_search *search = s->options;
    const array *given = s->array[COEFFICIENTS], *wide = array_of(given->shape, 64, given->value);
    array *out = random_array(SHAPE(count, given->shape.size[1]), 64, (layout){0});
    const ff_coords at = ff_coords_grid(&array_of(SHAPE(count, 1), 64, times)->tensor);
    const ff_sampling sampling = ff_sampling_make(search->order, search->bound);
    EXPECT_OK(ff_pull(target.ctx, &out->tensor, &wide->tensor, &at, &sampling));
    array_load(out);
    return out->value;
}

static double distance_to_sample(const subject *s, int64_t point, const double *curve,
                                 int64_t sample) {
    const int64_t ndim = s->array[COEFFICIENTS]->shape.size[1];
    double sum = 0;
    for (int64_t d = 0; d < ndim; d++)
        sum += pow(s->array[POINTS]->value[point * ndim + d] - curve[sample * ndim + d], 2);
    return sqrt(sum);
}

static int64_t span_of(const subject *s) {
    return s->array[COEFFICIENTS]->shape.size[0] -
           (((const ff_curve_search *)s->options)->bound != FF_BOUND_DFT);
}

/* Each time is in the domain, and the distance is that to the curve at that time. */
static void expect_on_curve(const subject *s) {
    const array *time = s->array[TIME];
    const double *curve = curve_at(s, time->value, time->count), end = (double)span_of(s);
    const bool is_closed = ((const ff_curve_search *)s->options)->bound == FF_BOUND_DFT;
    for (int64_t i = 0; i < time->count; i++) {
        EXPECT(time->value[i] >= 0 && (is_closed ? time->value[i] < end : time->value[i] <= end),
               "time %ld is %g", (long)i, time->value[i]);
        ck_assert_double_eq_tol(s->array[DISTANCE]->value[i], distance_to_sample(s, i, curve, i),
                                1e-12);
    }
}

/* The minimum distances over `samples` times for each unit of time. */
static const double *dense_search(const subject *s, int samples) {
    const int64_t count = span_of(s) * samples + 1;
    double *times = scratch(count, sizeof *times), *least = copy_values(s->array[DISTANCE]);
    for (int64_t k = 0; k < count; k++) times[k] = (double)k / samples;
    const double *curve = curve_at(s, times, count);
    for (int64_t i = 0; i < s->array[DISTANCE]->count; i++) {
        least[i] = INFINITY;
        for (int64_t k = 0; k < count; k++)
            least[i] = fmin(least[i], distance_to_sample(s, i, curve, k));
    }
    return least;
}

static subject random_subject(ff_curve_search *search) {
    const int ndim = random_int(1, 3);
    *search = ff_curve_search_make(random_int(0, FF_MAX_ORDER),
                                   one_in(3) ? FF_BOUND_DFT : random_int(0, FF_BOUND_DFT));
    note("%d-D, order %d, bound %d", ndim, search->order, search->bound);
    release_arrays();
    return subject_of(search, random_array(SHAPE(3, 4, ndim), random_bits(), random_layout()),
                      random_array(SHAPE(random_int(1, 9), ndim), random_bits(), random_layout()));
}

TARGET_TEST(the_default_is_as_near_as_a_dense_search) {
    for (int trial = 0; trial < trials(150); trial++) {
        ff_curve_search search;
        const subject s = random_subject(&search);
        run(&s);
        expect_on_curve(&s);
        const double *least = dense_search(&s, DENSE);
        for (int64_t i = 0; i < s.array[DISTANCE]->count; i++) /* speeds are below 4 */
            EXPECT(s.array[DISTANCE]->value[i] <= least[i] + 4 * search.tolerance,
                   "point %ld is at %.17g, not %.17g", (long)i, s.array[DISTANCE]->value[i],
                   least[i]);
    }
}

TARGET_TEST(a_table_alone_gives_its_best_entry) {
    for (int trial = 0; trial < trials(60); trial++) {
        ff_curve_search search;
        const subject s = random_subject(&search);
        search.refinement = FF_REFINE_NONE;
        search.samples = random_int(1, 30);
        run(&s);
        expect_on_curve(&s);
        expect_values(s.array[DISTANCE], dense_search(&s, search.samples), 1e-12);
    }
}

TARGET_TEST(refining_descends_to_a_local_minimum) {
    for (int trial = 0; trial < trials(120); trial++) {
        ff_curve_search search;
        const subject s = random_subject(&search);
        search.samples = 0;
        search.refinement = FF_REFINE_NONE;
        run(&s);
        const double *before = copy_values(s.array[DISTANCE]);
        search.refinement = trial % 2 ? FF_REFINE_BRENT : FF_REFINE_GAUSS_NEWTON;
        search.tolerance = 0;
        search.max_iterations = 5000;
        run(&s);
        expect_on_curve(&s);
        const array *found = s.array[DISTANCE];
        for (int direction = -1; direction <= 1; direction += 2) {
            double *nearby = copy_values(s.array[TIME]);
            for (int64_t i = 0; i < found->count; i++)
                nearby[i] = fmin(fmax(nearby[i] + direction * 1e-4, 0), (double)span_of(&s));
            const double *curve = curve_at(&s, nearby, found->count);
            for (int64_t i = 0; i < found->count; i++) /* Gauss-Newton sees one side of a kink */
                EXPECT(found->value[i] <= before[i] &&
                           (search.order < 2 - trial % 2 ||
                            found->value[i] <= distance_to_sample(&s, i, curve, i) + 1e-7),
                       "trial %d: point %ld went from %g to %.17g", trial, (long)i, before[i],
                       found->value[i]);
        }
    }
}

TARGET_TEST(worked_curves) {
    ff_curve_search search = ff_curve_search_make(1, FF_BOUND_DCT2);
    const subject s =
        subject_of(&search, array_of(SHAPE(4, 2), 64, LIST(1.3, -2, -2, 0.75, NAN, 0, 9, 4)),
                   array_of(SHAPE(4, 2), 32, LIST(0, 0, 4, 0, 4, 4, 0, 4)));
    search.squared = true;
    search.refinement = FF_REFINE_GAUSS_NEWTON;
    run(&s);
    expect_values(s.array[DISTANCE], LIST(4, 4.5625, NAN, 25), 1e-14);
    expect_values(s.array[TIME], LIST(0.325, 0, NAN, 2), 1e-14);
    search.bound = FF_BOUND_DFT;
    run(&s);
    expect_values(s.array[TIME], LIST(0.325, 3.8125, NAN, 2), 1e-14);
    search.refinement = FF_REFINE_NONE;
    search.times = &array_of(SHAPE(4), 32, LIST(3, 2.5, 1.5, -1))->tensor;
    run(&s);
    expect_values(s.array[TIME], LIST(1.5, 3, NAN, 1.5), 0);
}

TARGET_TEST(curves_are_checked_and_the_same_on_any_threads) {
    const layout how = {.arrangement = FORTRAN_ORDER};
    ff_curve_search search = ff_curve_search_make(3, FF_BOUND_DFT);
    const ff_curve_search valid = search;
    subject s = subject_of(&search, random_array(SHAPE(4, 5, 2), 64, how),
                           random_array(SHAPE(6, 2), 64, how));
    expect_malformed_tensors_are_refused(&s);
    expect_overlaps_are_refused(&s);
    const struct {
        int32_t *option, value;
        const char *words;
    } bad_options[] = {{&search.order, 8, "search.order is 8"},
                       {&search.bound, 7, "search.bound is 7"},
                       {&search.samples, 4097, "search.samples is 4097"},
                       {&search.refinement, 3, "search.refinement is 3"},
                       {&search.max_iterations, -1, "search.max_iterations is -1"}};
    for (int i = 0; i < LENGTH(bad_options); i++, search = valid) {
        *bad_options[i].option = bad_options[i].value;
        EXPECT_REFUSAL(s, FF_ERROR_ARGUMENT, bad_options[i].words);
    }
    const shape bad_shapes[] = {SHAPE(0, 2), SHAPE(6), SHAPE(6, 4), SHAPE(6, 3)};
    for (int i = 0; i < LENGTH(bad_shapes); i++) {
        s.array[COEFFICIENTS] = random_array(bad_shapes[i], 64, how);
        EXPECT_REFUSAL(s, FF_ERROR_SHAPE, "coefficients");
    }
    s.array[POINTS] = random_array(SHAPE(target.is_emulated ? 20 : 2000, 3), 32, how);
    s = subject_of(&search, s.array[POINTS], s.array[COEFFICIENTS]);
    expect_same_bits_on_any_threads(&s);
    expect_allocation_failures_are_clean(&s);
}
