#include "stopping.h"

#include <math.h>

/* The error that rounding excuses in an x with next to no range, in units of its last place. */
#define ROUNDING 100.0

/* A referee takes no steps, so its gain is never measured. */
#define REFEREE_GAIN 10.0

/* Damped corrections understate an error by this much more. */
#define LATE_GAIN 10.0

/* A residual that stays above this is more likely to have no solution than to be on a plateau. */
#define HIGHEST_PLATEAU 1e-4

enum { MOST_IDLE_RESTARTS = 2, PLATEAU_PATIENCE = 150 };

ff_verdict ff_verdict_make(const ff_criteria *criteria, ff_solve_report *report) {
    const ff_attainment none = {INFINITY, INFINITY, INFINITY};
    *report = (ff_solve_report){0};
    return (ff_verdict){.criteria = criteria,
                        .report = report,
                        .is_active = true,
                        .needs_restart = true,
                        .error_bound = INFINITY,
                        .best = none,
                        .best_at_restart = none};
}

void ff_verdict_stop(ff_verdict *v, ff_outcome outcome) {
    v->report->outcome = outcome;
    v->is_active = false;
}

static double allowed_error(const ff_verdict *v) {
    const double tolerance = v->criteria->solver->tolerance;
    return fmax(tolerance * v->range,
                fmin(tolerance, ROUNDING * v->criteria->epsilon) * v->magnitude);
}

static double error_of(const ff_verdict *v, double correction) {
    const double measured = ff_error_measured(&v->error, correction);
    return v->criteria->is_exact && !v->criteria->has_referee
               ? measured
               : fmax(measured, ff_error_unproven(&v->error, correction));
}

/* Whether the value is below this fraction of the best, which it then replaces. */
static bool improves(double *best, double value, double fraction) {
    if (!(value < fraction * *best)) return false;
    *best = value;
    return true;
}

/* Above the tolerance, a true residual is put down to rounding once restarts no longer lower it. */
static bool is_residual_done(const ff_verdict *v) {
    const ff_solver *solver = v->criteria->solver;
    return v->has_small_residual &&
           (v->residual <= solver->tolerance || v->residual >= v->best_at_restart.residual / 2 ||
            v->is_stuck || v->report->iterations >= solver->max_iterations);
}

void ff_verdict_note_x(ff_verdict *v, double min, double max) {
    v->range = max - min;
    v->magnitude = fmax(max, -min);
}

void ff_verdict_note_true_residual(ff_verdict *v, double residual) {
    v->report->residual = v->residual = v->best.residual = residual;
    v->best.correction = INFINITY;
    v->best_iteration = v->report->iterations;
    v->needs_restart = false;
    v->has_restarted = true;
    v->has_small_residual |= residual <= v->criteria->solver->tolerance;
    if (!isfinite(residual)) ff_verdict_stop(v, FF_BROKE_DOWN);
    if (v->is_active && is_residual_done(v) && !v->criteria->has_referee &&
        v->error_bound <= allowed_error(v))
        ff_verdict_stop(v, FF_CONVERGED);
    if (!v->is_active || v->has_small_residual) return;
    if (v->report->iterations >= v->criteria->solver->max_iterations)
        ff_verdict_stop(v, FF_OUT_OF_ITERATIONS);
    if (v->is_stuck) ff_verdict_stop(v, FF_STALLED);
}

/* Rounding x leaves a correction that has no gain, and a restart only removes it to round again.
 * So where the correction seems too large, the steps since the last restart may still vouch. */
static bool is_near(ff_verdict *v, double correction, double referee_size) {
    const double allowed = allowed_error(v);
    const bool is_vouched = v->error_bound <= allowed,
               seems_near = is_vouched || error_of(v, correction) <= allowed;
    if (!v->criteria->has_referee) return seems_near;
    if (v->criteria->is_exact && referee_size <= allowed / 2) return true;
    const double by_referee = fmax(REFEREE_GAIN * referee_size,
                                   is_vouched ? 0 : ff_error_unproven(&v->error, referee_size));
    if (seems_near && by_referee <= allowed) return true;
    /* The step is blind to this error until its corrections are smaller still. */
    if (seems_near) v->error.gain = fmax(10 * v->error.gain, referee_size / correction);
    return false;
}

static bool is_idle(ff_verdict *v, double correction) {
    ff_attainment *best = &v->best_at_restart;
    int gains = improves(&best->residual, v->residual, 0.5);
    gains += improves(&best->correction, correction, 0.5);
    gains += v->error.travelled > 0 && improves(&best->travelled, v->error.travelled, 0.5);
    return gains == 0;
}

static void judge(ff_verdict *v, double correction, double referee_size) {
    const double gain = v->error.gain;
    if (is_residual_done(v) && is_near(v, correction, referee_size))
        ff_verdict_stop(v, FF_CONVERGED);
    const bool looks_deeper = v->error.gain > gain && gain * v->criteria->epsilon < 1;
    v->idle_restarts = is_idle(v, correction) && !looks_deeper ? v->idle_restarts + 1 : 0;
    if (v->is_active && (v->is_stuck || v->idle_restarts >= MOST_IDLE_RESTARTS))
        ff_verdict_stop(v, FF_STALLED);
    v->has_restarted = v->has_small_residual = false;
    v->first_correction = correction;
    v->error_bound = INFINITY;
    ff_error_restart(&v->error);
}

void ff_verdict_note_correction(ff_verdict *v, double size, double referee_size) {
    v->error.least = fmin(v->error.least, size);
    if (v->has_restarted) judge(v, size, referee_size);
    ff_error_note_correction(&v->error, size);
}

void ff_verdict_note_late_step(ff_verdict *v) {
    v->needs_restart |= v->is_active;
    v->error.hidden_gain = fmin(LATE_GAIN * v->error.hidden_gain, FF_LARGEST_HIDDEN_GAIN);
}

void ff_verdict_note_step(ff_verdict *v, double size, double residual) {
    const ff_criteria *c = v->criteria;
    const int iterations = ++v->report->iterations;
    ff_error_note_step(&v->error, size);
    const double next = ff_error_next_correction(&v->error), error = error_of(v, next);
    v->residual = residual;
    v->has_small_residual = residual <= c->solver->tolerance;
    v->error_bound = v->error.travelled + error;
    int gains = improves(&v->best.residual, residual, 0.99);
    gains += improves(&v->best.correction, v->error.last, 0.99);
    if (gains) v->best_iteration = iterations;
    const bool is_on_plateau = c->has_plateaus && v->best.residual <= HIGHEST_PLATEAU;
    v->is_stuck =
        iterations - v->best_iteration >= (is_on_plateau ? PLATEAU_PATIENCE : c->patience);

    const bool is_first = isinf(v->best_at_restart.travelled);
    /* An exact referee needs no estimate, but each visit costs a restart. */
    const bool asks_early = c->is_exact && c->has_referee && is_first;
    const bool seems_done =
        residual <= fmax(c->solver->tolerance / (is_first ? 1 : 2), c->epsilon) &&
        (asks_early || error <= fmax(allowed_error(v) / 2, c->epsilon * v->magnitude));
    const bool has_drifted = next <= c->epsilon * v->first_correction;
    v->needs_restart = seems_done || has_drifted || v->is_stuck || !isfinite(residual) ||
                       iterations >= c->solver->max_iterations;
}
