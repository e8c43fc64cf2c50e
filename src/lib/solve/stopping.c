#include "stopping.h"

/* The error that is accepted in a nearly constant x, in units of its last place. */
#define ROUNDING_ULPS 100.0

/* No step follows the verifier's correction, so its amplification cannot be measured. */
#define VERIFIER_AMPLIFICATION 10.0

/* The fallback's damped corrections understate an error by this much more. */
#define FALLBACK_AMPLIFICATION 10.0

/* Above this residual, the likelier cause of a plateau is that there is no solution. */
#define MAX_PLATEAU_RESIDUAL 1e-4

enum { PLATEAU_STAGNATION_LIMIT = 150, MAX_RESTARTS_WITHOUT_PROGRESS = 2 };

ff_monitor ff_monitor_make(const ff_criteria *criteria, ff_solve_report *report) {
    const ff_best_norms none = {INFINITY, INFINITY, INFINITY};
    *report = (ff_solve_report){0};
    return (ff_monitor){.criteria = criteria,
                        .report = report,
                        .is_active = true,
                        .needs_restart = true,
                        .error_bound = INFINITY,
                        .best = none,
                        .best_at_restart = none};
}

void ff_monitor_stop(ff_monitor *m, ff_outcome outcome) {
    m->report->outcome = outcome;
    m->is_active = false;
}

static bool has_verifier(const ff_monitor *m) {
    return m->criteria->method->verifier != FF_PC_NONE;
}

/* The residual stays level while CG converges on what its preconditioner does not model: regions
 * that weights isolate, which is what a fallback is for, or any map in a spectral inverse. */
static bool meets_plateaus(const ff_solve_method *method) {
    return method->fallback != FF_PC_NONE ||
           (method->preconditioner == FF_PC_SPECTRAL && !method->is_exact);
}

static double allowed_error(const ff_monitor *m) {
    const double tolerance = m->criteria->solver->tolerance;
    return fmax(tolerance * m->range,
                fmin(tolerance, ROUNDING_ULPS * m->criteria->epsilon) * m->magnitude);
}

static double estimated_error(const ff_monitor *m, double correction) {
    const double measured = ff_error_measured(&m->error, correction);
    return m->criteria->method->is_exact && !has_verifier(m)
               ? measured
               : fmax(measured, ff_error_a_priori(&m->error, correction));
}

/* Whether the value is below this fraction of the best, which it then replaces. */
static bool improves(double *best, double value, double fraction) {
    if (!(value < fraction * *best)) return false;
    *best = value;
    return true;
}

/* A true residual above the tolerance counts as rounding error once restarts do not lower it. */
static bool residual_passes(const ff_monitor *m) {
    const ff_solver *solver = m->criteria->solver;
    return m->has_small_residual &&
           (m->residual <= solver->tolerance || m->residual >= m->best_at_restart.residual / 2 ||
            m->has_stagnated || m->report->iterations >= solver->max_iterations);
}

void ff_monitor_record_x(ff_monitor *m, double min, double max) {
    m->range = max - min;
    m->magnitude = fmax(max, -min);
}

void ff_monitor_record_true_residual(ff_monitor *m, double residual) {
    m->report->residual = m->residual = m->best.residual = residual;
    m->best.correction = INFINITY;
    m->best_iteration = m->report->iterations;
    m->needs_restart = false;
    m->has_restarted = true;
    m->has_small_residual |= residual <= m->criteria->solver->tolerance;
    if (!isfinite(residual)) ff_monitor_stop(m, FF_BROKE_DOWN);
    if (m->is_active && residual_passes(m) && !has_verifier(m) &&
        m->error_bound <= allowed_error(m))
        ff_monitor_stop(m, FF_CONVERGED);
    if (!m->is_active || m->has_small_residual) return;
    if (m->report->iterations >= m->criteria->solver->max_iterations)
        ff_monitor_stop(m, FF_OUT_OF_ITERATIONS);
    if (m->has_stagnated) ff_monitor_stop(m, FF_STALLED);
}

/* Rounding x causes a correction that is not amplified, and that returns after every restart. So x
 * also passes if the steps since the last restart bound its error, whatever its correction. */
static bool error_passes(ff_monitor *m, double correction, double verifier_size) {
    const double allowed = allowed_error(m);
    const bool is_bounded = m->error_bound <= allowed,
               passes = is_bounded || estimated_error(m, correction) <= allowed;
    if (!has_verifier(m)) return passes;
    if (m->criteria->method->is_exact && verifier_size <= allowed / 2) return true;
    const double by_verifier = fmax(VERIFIER_AMPLIFICATION * verifier_size,
                                    is_bounded ? 0 : ff_error_a_priori(&m->error, verifier_size));
    if (passes && by_verifier <= allowed) return true;
    /* The preconditioner missed an error, so require smaller corrections from it. */
    if (passes)
        m->error.amplification = fmax(10 * m->error.amplification, verifier_size / correction);
    return false;
}

/* Whether any norm is below half of its best at an earlier restart. */
static bool has_progressed(ff_monitor *m, double correction) {
    ff_best_norms *best = &m->best_at_restart;
    int improved = improves(&best->residual, m->residual, 0.5);
    improved += improves(&best->correction, correction, 0.5);
    improved += m->error.path_length > 0 && improves(&best->path_length, m->error.path_length, 0.5);
    return improved > 0;
}

static void test_convergence(ff_monitor *m, double correction, double verifier_size) {
    const double amplification = m->error.amplification;
    if (residual_passes(m) && error_passes(m, correction, verifier_size))
        ff_monitor_stop(m, FF_CONVERGED);
    const bool has_tightened =
        m->error.amplification > amplification && amplification * m->criteria->epsilon < 1;
    m->restarts_without_progress =
        has_progressed(m, correction) || has_tightened ? 0 : m->restarts_without_progress + 1;
    if (m->is_active &&
        (m->has_stagnated || m->restarts_without_progress >= MAX_RESTARTS_WITHOUT_PROGRESS))
        ff_monitor_stop(m, FF_STALLED);
    m->has_restarted = m->has_small_residual = false;
    m->first_correction = correction;
    m->error_bound = INFINITY;
    ff_error_restart(&m->error);
}

void ff_monitor_record_correction(ff_monitor *m, double size, double verifier_size) {
    m->error.smallest = fmin(m->error.smallest, size);
    if (m->has_restarted) test_convergence(m, size, verifier_size);
    ff_error_record_correction(&m->error, size);
}

void ff_monitor_record_fallback(ff_monitor *m) {
    m->needs_restart |= m->is_active;
    m->error.prior_amplification =
        fmin(FALLBACK_AMPLIFICATION * m->error.prior_amplification, FF_MAX_PRIOR_AMPLIFICATION);
}

void ff_monitor_record_step(ff_monitor *m, double size, double residual) {
    const ff_criteria *c = m->criteria;
    const int iterations = ++m->report->iterations;
    ff_error_record_step(&m->error, size);
    const double next = ff_error_next_correction(&m->error), error = estimated_error(m, next);
    m->residual = residual;
    m->has_small_residual = residual <= c->solver->tolerance;
    m->error_bound = m->error.path_length + error;
    int improved = improves(&m->best.residual, residual, 0.99);
    improved += improves(&m->best.correction, m->error.last, 0.99);
    if (improved) m->best_iteration = iterations;
    const bool is_on_plateau =
        meets_plateaus(c->method) && m->best.residual <= MAX_PLATEAU_RESIDUAL;
    m->has_stagnated = iterations - m->best_iteration >=
                       (is_on_plateau ? PLATEAU_STAGNATION_LIMIT : c->method->stagnation_limit);

    const bool is_first_run = isinf(m->best_at_restart.path_length);
    /* An exact verifier needs no error estimate, but each use of it costs a restart. So only its
     * first use depends on the residual alone. */
    const bool skips_estimate = c->method->is_exact && has_verifier(m) && is_first_run;
    const bool seems_converged =
        residual <= fmax(c->solver->tolerance / (is_first_run ? 1 : 2), c->epsilon) &&
        (skips_estimate || error <= fmax(allowed_error(m) / 2, c->epsilon * m->magnitude));
    const bool has_drifted = next <= c->epsilon * m->first_correction;
    m->needs_restart = seems_converged || has_drifted || m->has_stagnated || !isfinite(residual) ||
                       iterations >= c->solver->max_iterations;
}
