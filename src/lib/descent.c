#include "descent.h"

/* Residuals here are relative. The recurrence's drifts from the true one, so it only says when to
 * compute that. */
typedef struct {
    double length_of_g, curvature; /* p . q of the last step, or 0 after a restart */
    double estimate, check_below;
    double best, best_checked;
    int best_at;
    bool is_active, needs_check;
} item;

typedef struct {
    ff_descent *d;
    int64_t count;
    item item[FF_MAX_ITEMS];
    ff_dots dots[FF_MAX_ITEMS];
} descent;

static ff_status run(descent *s, const ff_vectors_job *job) {
    const ff_call *call = s->d->system->call;
    return call->backend->vectors(call->ctx, job, s->dots);
}

/* Runs a job that takes each item of `to` from `from`, or leaves or clears it. */
static ff_status take(descent *s, ff_vectors_job *job, ff_field *to, ff_field *from) {
    bool takes_all = true;
    for (int64_t i = 0; i < s->count; i++) takes_all &= job->b[i] == 1;
    if (!takes_all) return run(s, job);
    FF_SWAP(*to, *from);
    return job->dots ? ff_field_dots(s->d->system->call, s->dots, to, to, NULL) : FF_OK;
}

/* The outcome holds unless the true residual says otherwise. */
static void stop(descent *s, int64_t i, ff_outcome outcome) {
    s->d->report[i].outcome = outcome;
    s->item[i].is_active = false;
    s->item[i].needs_check = true;
}

static void judge(descent *s, int64_t i, double residual) {
    item *it = &s->item[i];
    const double tolerance = s->d->solver->tolerance,
                 epsilon = s->d->x.bits == 32 ? FLT_EPSILON : DBL_EPSILON;
    if (residual <= tolerance) stop(s, i, FF_CONVERGED);
    if (!isfinite(residual)) stop(s, i, FF_BROKE_DOWN);
    if (it->is_active && residual > it->best_checked / 2) stop(s, i, FF_STALLED);
    it->check_below = it->best_checked == INFINITY
                          ? fmax(tolerance, 16 * epsilon * residual)
                          : fmax(fmin(tolerance / 2, residual / 4), residual / 100);
    s->d->report[i].residual = it->estimate = it->best = it->best_checked = residual;
    it->best_at = s->d->report[i].iterations;
    it->curvature = 0;
    it->needs_check = false;
}

/* Restarts the items that need it from their true residual. */
static ff_status check(descent *s) {
    ff_descent *d = s->d;
    ff_vectors_job fresh = ff_vectors_make(&d->r, &d->r, &d->z);
    bool is_needed = false;
    for (int64_t i = 0; i < s->count; i++) {
        is_needed |= s->item[i].needs_check;
        fresh.b[i] = s->item[i].needs_check;
        fresh.a[i] = 1 - fresh.b[i];
    }
    if (!is_needed) return FF_OK;
    fresh.with[fresh.dots++] = d->r.data;
    FF_TRY(ff_system_residual(d->system, &d->z, &d->x, &d->g));
    FF_TRY(take(s, &fresh, &d->r, &d->z));
    for (int64_t i = 0; i < s->count; i++)
        if (s->item[i].needs_check) judge(s, i, sqrt(s->dots[i].of[0]) / s->item[i].length_of_g);
    return FF_OK;
}

/* Returns whether any item goes on. */
static bool stop_at_limits(descent *s, int iterations) {
    ff_descent *d = s->d;
    double largest = -1;
    for (int64_t i = 0; i < s->count; i++) {
        if (s->item[i].is_active && iterations >= d->solver->max_iterations)
            stop(s, i, FF_OUT_OF_ITERATIONS);
        if (s->item[i].is_active) largest = fmax(largest, s->item[i].estimate);
    }
    if (largest >= 0 && d->solver->progress && !d->is_cancelled)
        d->is_cancelled = d->solver->progress(d->solver->user, iterations, largest) != 0;
    for (int64_t i = 0; i < s->count; i++)
        if (s->item[i].is_active && d->is_cancelled) stop(s, i, FF_CANCELLED);
    return largest >= 0 && !d->is_cancelled;
}

/* `iterations` is how many the first iterate counts as. */
static ff_status begin(descent *s, int *iterations) {
    ff_descent *d = s->d;
    const bool is_warm = d->solver->warm_start;
    FF_TRY(ff_field_copy(d->system->call, &d->r, &d->g));
    FF_TRY(ff_field_dots(d->system->call, s->dots, &d->r, &d->r, NULL));
    ff_field *guess = d->starts_in_place ? &d->r : &d->z;
    ff_vectors_job first = ff_vectors_make(&d->x, &d->x, guess);
    for (int64_t i = 0; i < s->count; i++) {
        /* The squares of a much smaller g's residual would vanish. */
        const double length =
            s->dots[i].of[0] > 0 && s->dots[i].of[0] < 1e-260 ? NAN : sqrt(s->dots[i].of[0]);
        s->item[i] = (item){.length_of_g = length,
                            .best_checked = INFINITY,
                            .is_active = true,
                            .needs_check = true};
        d->report[i] = (ff_solve_report){0};
        first.a[i] = is_warm && length != 0;
        first.b[i] = 0;
        if (!first.a[i])
            judge(s, i, length == 0 ? 0 : length / length); /* NOLINT(misc-redundant-expression) */
    }
    *iterations = !is_warm && d->start && stop_at_limits(s, 0);
    if (*iterations) FF_TRY(d->start(d->state, guess, &d->r));
    for (int64_t i = 0; *iterations && i < s->count; i++) {
        first.b[i] = d->report[i].iterations = s->item[i].is_active;
        s->item[i].needs_check |= s->item[i].is_active;
        s->item[i].best_checked = INFINITY;
    }
    FF_TRY(take(s, &first, &d->x, guess));
    return check(s);
}

/* This form of the coefficient allows for an approximation that is not symmetric, as a V-cycle. */
static ff_status find_direction(descent *s) {
    ff_descent *d = s->d;
    FF_TRY(d->step(d->state, &d->z, &d->r));
    ff_vectors_job turn = ff_vectors_make(&d->p, &d->z, &d->p);
    bool turns = false;
    for (int64_t i = 0; d->conjugates && i < s->count; i++) turns |= s->item[i].curvature > 0;
    if (!turns) {
        FF_SWAP(d->p, d->z);
        return FF_OK;
    }
    FF_TRY(ff_field_dots(d->system->call, s->dots, &d->z, &d->q, NULL));
    for (int64_t i = 0; i < s->count; i++)
        turn.b[i] = s->item[i].curvature > 0 ? -s->dots[i].of[0] / s->item[i].curvature : 0;
    return run(s, &turn);
}

static ff_status advance(descent *s) {
    ff_descent *d = s->d;
    FF_TRY(ff_system_multiply(d->system, &d->q, &d->p));
    FF_TRY(ff_field_dots(d->system->call, s->dots, &d->p, &d->q, &d->r));
    ff_vectors_job move = ff_vectors_make(&d->x, &d->x, &d->p),
                   update = ff_vectors_make(&d->r, &d->r, &d->q);
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        const double curvature = s->dots[i].of[0], slope = s->dots[i].of[1];
        if (it->is_active && !(curvature > 0 && isfinite(curvature + slope / curvature)))
            stop(s, i, curvature == 0 ? FF_STALLED : FF_BROKE_DOWN);
        it->curvature = it->is_active ? curvature : 0;
        move.b[i] = it->is_active ? slope / curvature : 0;
        update.b[i] = -move.b[i];
    }
    update.with[update.dots++] = d->r.data;
    FF_TRY(run(s, &move));
    FF_TRY(run(s, &update));
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        if (!it->is_active) continue;
        const int iterations = ++d->report[i].iterations;
        it->estimate = sqrt(s->dots[i].of[0]) / it->length_of_g;
        it->needs_check = !(it->estimate > it->check_below);
        if (it->estimate < 0.99 * it->best) {
            it->best = it->estimate;
            it->best_at = iterations;
        }
        if (iterations - it->best_at >= d->patience) stop(s, i, FF_STALLED);
    }
    return FF_OK;
}

ff_status ff_descend(ff_descent *d) {
    descent s = {.d = d, .count = d->x.shape[0]};
    int iterations = 0;
    FF_TRY(begin(&s, &iterations));
    for (; stop_at_limits(&s, iterations); iterations++) {
        FF_TRY(find_direction(&s));
        FF_TRY(advance(&s));
        FF_TRY(check(&s));
    }
    return check(&s);
}
