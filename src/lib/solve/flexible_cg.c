#include "flexible_cg.h"

#include <stdlib.h>

#include "stopping.h"

/* A fixed count, so that no item depends on its neighbours. It comes before any patience ends. */
enum { LATE_ITERATION = 30 };

typedef struct {
    ff_verdict verdict;
    double scale;       /* of r, z, p and q: a power of 2 that keeps their squares in range */
    double length_of_g; /* with that scale */
    double curvature;   /* p . q of the last step, or 0 after a restart */
    double steepest;    /* the largest curvature so far, for a p of size 1 */
    double turn;        /* the multiple of p that makes z conjugate to it */
} item;

typedef struct {
    ff_descent *d;
    ff_criteria criteria;
    int64_t count;
    item item[FF_MAX_ITEMS];
    ff_dots dots[FF_MAX_ITEMS];
} descent;

static ff_status run(descent *s, const ff_axpby_job *job) {
    const ff_call *call = s->d->system->call;
    return FF_DRIVER(call, blas1)->run(call->ctx, job, s->dots);
}

static ff_status find_dots(descent *s, const ff_field *a, const ff_field *b, const ff_field *c) {
    return ff_field_dots(s->d->system->call, s->dots, a, b, c);
}

/* The largest element of the vector whose dots were last found. */
static double size_of(const descent *s, int64_t i) {
    return isnan(s->dots[i].dot[0]) ? NAN : fmax(s->dots[i].max, -s->dots[i].min);
}

static ff_status note_x(descent *s) {
    FF_TRY(find_dots(s, &s->d->x, NULL, NULL));
    for (int64_t i = 0; i < s->count; i++)
        ff_verdict_note_x(&s->item[i].verdict, s->dots[i].min, s->dots[i].max);
    return FF_OK;
}

/* Runs a job that takes each item of `to` from `from`, or leaves or clears it. */
static ff_status take(descent *s, ff_axpby_job *job, ff_field *to, ff_field *from) {
    bool takes_all = true;
    for (int64_t i = 0; i < s->count; i++) takes_all &= job->b[i] == 1;
    if (!takes_all) return run(s, job);
    FF_SWAP(*to, *from);
    return job->dots ? find_dots(s, to, to, NULL) : FF_OK;
}

/* Restarts the items that need it from their true residual. */
static ff_status restart(descent *s) {
    ff_descent *d = s->d;
    ff_axpby_job fresh = ff_axpby_make(&d->r, &d->r, &d->z);
    bool is_needed = false;
    for (int64_t i = 0; i < s->count; i++) {
        const bool restarts = s->item[i].verdict.needs_restart;
        is_needed |= restarts;
        fresh.a[i] = !restarts;
        fresh.b[i] = restarts ? s->item[i].scale : 0;
    }
    if (!is_needed) return FF_OK;
    fresh.with[fresh.dots++] = d->r.data;
    FF_TRY(ff_system_residual(d->system, &d->z, &d->x, &d->g));
    FF_TRY(take(s, &fresh, &d->r, &d->z));
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        if (!it->verdict.needs_restart) continue;
        ff_verdict_note_true_residual(&it->verdict, sqrt(s->dots[i].dot[0]) / it->length_of_g);
        it->curvature = 0;
    }
    return FF_OK;
}

static void interrupt(ff_verdict *v, ff_outcome outcome) {
    ff_verdict_stop(v, outcome);
    v->needs_restart = true;
}

/* Returns whether any item goes on. */
static bool stop_at_limits(descent *s, int iterations) {
    ff_descent *d = s->d;
    double largest = -1;
    for (int64_t i = 0; i < s->count; i++) {
        ff_verdict *v = &s->item[i].verdict;
        if (v->is_active && iterations >= d->solver->max_iterations)
            ff_verdict_stop(v, FF_OUT_OF_ITERATIONS); /* it has restarted for this */
        if (v->is_active) largest = fmax(largest, v->residual);
    }
    if (largest >= 0 && d->solver->progress && !d->is_cancelled)
        d->is_cancelled = d->solver->progress(d->solver->user, iterations, largest) != 0;
    for (int64_t i = 0; i < s->count; i++)
        if (s->item[i].verdict.is_active && d->is_cancelled)
            interrupt(&s->item[i].verdict, FF_CANCELLED);
    return largest >= 0 && !d->is_cancelled;
}

/* Sets r to g, with a scale that brings an extreme one near 1. */
static ff_status load_g(descent *s) {
    ff_descent *d = s->d;
    const int widest = d->x.bits == 32 ? 120 : 1000;
    FF_TRY(ff_field_copy(d->system->call, &d->r, &d->g));
    FF_TRY(find_dots(s, &d->r, &d->r, NULL));
    ff_axpby_job rescale = ff_axpby_make(&d->r, &d->r, NULL);
    bool is_needed = false;
    for (int64_t i = 0; i < s->count; i++) {
        const double size = size_of(s, i);
        const int exponent = size > 0 && isfinite(size) ? ilogb(size) : 0;
        if (abs(exponent) > widest / 4)
            rescale.a[i] = ldexp(1, (int)ff_min(ff_max(-exponent, -widest), widest));
        s->item[i] = (item){ff_verdict_make(&s->criteria, &d->report[i]), .scale = rescale.a[i]};
        s->item[i].verdict.error.hidden_gain = d->hidden_gain[i];
        is_needed |= rescale.a[i] != 1;
    }
    rescale.with[rescale.dots++] = d->r.data;
    return is_needed ? run(s, &rescale) : FF_OK;
}

/* `iterations` is how many the first iterate counts as. */
static ff_status begin(descent *s, int *iterations) {
    enum { TRANSFORM_ROUNDING = 8 }; /* in units of the last place of g's largest element */
    ff_descent *d = s->d;
    const bool is_warm = d->solver->warm_start;
    FF_TRY(load_g(s));
    ff_field *guess = d->starts_in_place ? &d->r : &d->z;
    ff_axpby_job first = ff_axpby_make(&d->x, &d->x, guess);
    for (int64_t i = 0; i < s->count; i++) {
        ff_verdict *v = &s->item[i].verdict;
        const double length = s->item[i].length_of_g = sqrt(s->dots[i].dot[0]);
        d->length_of_g[i] = length / s->item[i].scale;
        first.a[i] = is_warm && length != 0;
        first.b[i] = 0;
        if (first.a[i]) continue;
        if (length == 0) ff_verdict_stop(v, FF_CONVERGED);
        ff_verdict_note_true_residual(v, isfinite(length) ? length > 0 : (double)NAN);
    }
    *iterations = !is_warm && d->start && stop_at_limits(s, 0);
    if (*iterations) FF_TRY(d->start(d->state, guess, &d->r));
    for (int64_t i = 0; *iterations && i < s->count; i++) {
        ff_verdict *v = &s->item[i].verdict;
        if (!v->is_active) continue;
        first.b[i] = 1 / s->item[i].scale;
        v->needs_restart = true;
        v->error_bound = TRANSFORM_ROUNDING * s->criteria.epsilon * size_of(s, i) * first.b[i] /
                         d->least_eigenvalue[i];
        d->report[i].iterations = 1;
    }
    FF_TRY(take(s, &first, &d->x, guess));
    if (is_warm || *iterations) FF_TRY(note_x(s));
    return restart(s);
}

/* Sets z, and ends the items that it shows to be done. This form of the turn allows for an
 * approximation that is not symmetric, as a V-cycle. */
static ff_status find_correction(descent *s, bool is_due) {
    ff_descent *d = s->d;
    double by_referee[FF_MAX_ITEMS] = {0};
    if (is_due && d->referee) {
        FF_TRY(d->referee(d->state, &d->z, &d->r));
        FF_TRY(find_dots(s, &d->z, NULL, NULL));
        for (int64_t i = 0; i < s->count; i++) by_referee[i] = size_of(s, i);
    }
    bool turns = false;
    for (int64_t i = 0; d->conjugates && i < s->count; i++) turns |= s->item[i].curvature > 0;
    FF_TRY(d->step(d->state, &d->z, &d->r));
    FF_TRY(find_dots(s, &d->z, turns ? &d->q : NULL, NULL));
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        if (it->verdict.is_active)
            ff_verdict_note_correction(&it->verdict, size_of(s, i) / it->scale,
                                       by_referee[i] / it->scale);
        it->turn = turns && it->curvature > 0 ? -s->dots[i].dot[0] / it->curvature : 0;
    }
    return FF_OK;
}

static ff_status find_direction(descent *s) {
    ff_descent *d = s->d;
    ff_axpby_job turn = ff_axpby_make(&d->p, &d->z, &d->p);
    bool turns = false;
    for (int64_t i = 0; i < s->count; i++) {
        turn.b[i] = s->item[i].turn;
        turns |= turn.b[i] != 0;
    }
    if (turns) return run(s, &turn);
    FF_SWAP(d->p, d->z);
    return FF_OK;
}

/* The multiple of p that has the least energy, or 0 where there is none. In the null space of a
 * singular matrix, rounding gives the curvature either sign. */
static double search_line(descent *s, int64_t i) {
    item *it = &s->item[i];
    const double curvature = s->dots[i].dot[0], slope = s->dots[i].dot[1], size = size_of(s, i);
    it->curvature = 0;
    if (!it->verdict.is_active) return 0;
    if (curvature > 0 && isfinite(curvature + slope / curvature)) {
        it->curvature = curvature;
        it->steepest = fmax(it->steepest, curvature / size / size);
        return slope / curvature;
    }
    if (curvature <= 0 && -curvature <= sqrt(s->criteria.epsilon) * it->steepest * size * size)
        ff_verdict_note_dead_end(&it->verdict);
    else
        interrupt(&it->verdict, FF_BROKE_DOWN);
    return 0;
}

static ff_status advance(descent *s) {
    ff_descent *d = s->d;
    FF_TRY(ff_system_multiply(d->system, &d->q, &d->p));
    FF_TRY(find_dots(s, &d->p, &d->q, &d->r));
    ff_axpby_job move = ff_axpby_make(&d->x, &d->x, &d->p),
                 update = ff_axpby_make(&d->r, &d->r, &d->q);
    double step[FF_MAX_ITEMS] = {0};
    for (int64_t i = 0; i < s->count; i++) {
        update.b[i] = -search_line(s, i);
        move.b[i] = -update.b[i] / s->item[i].scale;
        step[i] = fabs(move.b[i]) * size_of(s, i);
    }
    move.dots = 1; /* for its extremes */
    FF_TRY(run(s, &move));
    for (int64_t i = 0; i < s->count; i++)
        ff_verdict_note_x(&s->item[i].verdict, s->dots[i].min, s->dots[i].max);
    update.with[update.dots++] = d->r.data;
    FF_TRY(run(s, &update));
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        if (it->curvature > 0)
            ff_verdict_note_step(&it->verdict, step[i], sqrt(s->dots[i].dot[0]) / it->length_of_g);
    }
    return FF_OK;
}

static void change_step(descent *s) {
    s->d->step = s->d->late_step;
    for (int64_t i = 0; i < s->count; i++) ff_verdict_note_late_step(&s->item[i].verdict);
}

/* What broke down must not pass for an answer. */
static ff_status spoil_failures(descent *s) {
    ff_descent *d = s->d;
    ff_axpby_job spoil = ff_axpby_make(&d->x, &d->x, NULL);
    bool is_needed = false;
    for (int64_t i = 0; i < s->count; i++) {
        if (d->report[i].outcome != FF_BROKE_DOWN) continue;
        d->report[i].residual = spoil.a[i] = NAN;
        is_needed = true;
    }
    return is_needed ? run(s, &spoil) : FF_OK;
}

ff_status ff_descend(ff_descent *d) {
    descent s = {.d = d,
                 .criteria = {d->solver, d->x.bits == 32 ? FLT_EPSILON : DBL_EPSILON, d->patience,
                              d->is_exact, d->referee != NULL, d->late_step != NULL},
                 .count = d->x.shape[0]};
    int iterations = 0;
    FF_TRY(begin(&s, &iterations));
    for (;; iterations++) {
        bool is_due = false;
        for (int64_t i = 0; i < s.count; i++) is_due |= ff_verdict_is_due(&s.item[i].verdict);
        if (is_due) FF_TRY(find_correction(&s, true));
        if (!stop_at_limits(&s, iterations)) break;
        if (!is_due) FF_TRY(find_correction(&s, false));
        FF_TRY(find_direction(&s));
        FF_TRY(advance(&s));
        if (d->late_step && iterations + 1 == LATE_ITERATION) change_step(&s);
        FF_TRY(restart(&s));
    }
    FF_TRY(restart(&s));
    return spoil_failures(&s);
}
