#include "flexible_cg.h"

#include <float.h>
#include <stdlib.h>

#include "stopping.h"

/* When the fallback preconditioner takes over. It is a fixed count, so that no item depends on the
 * others in its batch, and it is below the stagnation limit. */
enum { FALLBACK_ITERATION = 30 };

typedef struct {
    ff_monitor monitor;
    double scale;         /* of r, z, p and q: a power of 2 that keeps their squares in range */
    double g_norm;        /* with that scale */
    double curvature;     /* p . q of the last step, or 0 after a restart */
    double max_curvature; /* so far, for a p whose maximum norm is 1 */
    double beta;          /* the multiple of p that makes z conjugate to it */
} item;

typedef struct {
    ff_cg *cg;
    const ff_call *call;
    const ff_field *g;
    ff_criteria criteria;
    ff_pc preconditioner;
    int64_t count;
    item *item;
    ff_dots *dots; /* of the last job that had any */
} state;

static ff_status axpby(state *s, const ff_axpby_job *job) {
    return ff_axpby_run(s->call, job, s->dots);
}

static ff_status find_dots(state *s, const ff_field *a, const ff_field *b, const ff_field *c) {
    return ff_field_dots(s->call, s->dots, a, b, c);
}

/* Of the vector whose dots were last found. */
static double max_norm(const state *s, int64_t i) {
    return isnan(s->dots[i].dot[0]) ? NAN : fmax(s->dots[i].max, -s->dots[i].min);
}

/* The dots are those of x. */
static void record_x(state *s) {
    for (int64_t i = 0; i < s->count; i++)
        ff_monitor_record_x(&s->item[i].monitor, s->dots[i].min, s->dots[i].max);
}

/* Runs a job that sets each item of `to` from `from`, keeps it, or clears it. If it would copy
 * every item, the two fields are swapped instead. */
static ff_status assign(state *s, const ff_axpby_job *job, ff_field *to, ff_field *from) {
    bool copies_all = true;
    for (int64_t i = 0; i < s->count; i++) copies_all &= job->b[i] == 1;
    if (!copies_all) return axpby(s, job);
    FF_SWAP(*to, *from);
    return job->dots ? find_dots(s, to, to, NULL) : FF_OK;
}

/* Restarts the items that need it from their true residual. */
static ff_status restart(state *s) {
    ff_cg *cg = s->cg;
    ff_axpby_job replace = ff_axpby_make(&cg->r, &cg->r, &cg->z);
    bool is_needed = false;
    for (int64_t i = 0; i < s->count; i++) {
        const bool restarts = s->item[i].monitor.needs_restart;
        is_needed |= restarts;
        replace.a[i] = !restarts;
        replace.b[i] = restarts ? s->item[i].scale : 0;
    }
    if (!is_needed) return FF_OK;
    replace.with[replace.dots++] = cg->r.data;
    FF_TRY(ff_system_residual(cg->system, &cg->z, &cg->x, s->g));
    FF_TRY(assign(s, &replace, &cg->r, &cg->z));
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        if (!it->monitor.needs_restart) continue;
        ff_monitor_record_true_residual(&it->monitor, sqrt(s->dots[i].dot[0]) / it->g_norm);
        it->curvature = 0;
    }
    return FF_OK;
}

/* Stops an item between restarts. One more restart gives its report the true residual. */
static void interrupt(ff_monitor *m, ff_outcome outcome) {
    ff_monitor_stop(m, outcome);
    m->needs_restart = true;
}

/* Applies the iteration limit and the progress callback. Returns whether any item continues. */
static bool should_continue(state *s, int iterations) {
    ff_cg *cg = s->cg;
    double largest = -1;
    for (int64_t i = 0; i < s->count; i++) {
        ff_monitor *m = &s->item[i].monitor;
        if (m->is_active && iterations >= cg->solver->max_iterations)
            ff_monitor_stop(m, FF_OUT_OF_ITERATIONS); /* it has just restarted */
        if (m->is_active) largest = fmax(largest, m->residual);
    }
    if (largest >= 0 && cg->solver->progress && !cg->is_cancelled)
        cg->is_cancelled = cg->solver->progress(cg->solver->user, iterations, largest) != 0;
    for (int64_t i = 0; i < s->count; i++)
        if (s->item[i].monitor.is_active && cg->is_cancelled)
            interrupt(&s->item[i].monitor, FF_CANCELLED);
    return largest >= 0 && !cg->is_cancelled;
}

/* Sets r to g, scaled to near 1 if it is very large or very small, and finds r . r. */
static ff_status load_g(state *s) {
    ff_cg *cg = s->cg;
    const int max_exponent = cg->x.bits == 32 ? 120 : 1000;
    FF_TRY(ff_field_load(s->call, &cg->r, s->g));
    FF_TRY(find_dots(s, &cg->r, &cg->r, NULL));
    ff_axpby_job rescale = ff_axpby_make(&cg->r, &cg->r, NULL);
    bool is_needed = false;
    for (int64_t i = 0; i < s->count; i++) {
        const double size = max_norm(s, i);
        const int exponent = size > 0 && isfinite(size) ? ilogb(size) : 0;
        if (abs(exponent) > max_exponent / 4)
            rescale.a[i] = ldexp(1, (int)ff_min(ff_max(-exponent, -max_exponent), max_exponent));
        s->item[i].scale = rescale.a[i];
        is_needed |= rescale.a[i] != 1;
    }
    rescale.with[rescale.dots++] = cg->r.data;
    return is_needed ? axpby(s, &rescale) : FF_OK;
}

/* A bound on the error of the first iterate, which is finite only for the exact spectral inverse.
 * The dots are those of r. */
static double initial_error_bound(const state *s, int64_t i) {
    enum { TRANSFORM_ULPS = 8 }; /* of g's largest element */
    const double eigenvalue = s->criteria.method->initial == FF_PC_SPECTRAL
                                  ? ff_spectral_min_eigenvalue(&s->cg->preconditioners->spectral, i)
                                  : 0;
    return TRANSFORM_ULPS * s->criteria.epsilon * max_norm(s, i) * (1 / s->item[i].scale) /
           eigenvalue;
}

/* Sets the first iterate and its residual. `iterations` is 1 if that took a preconditioner, or 0.
 */
static ff_status start(state *s, int *iterations) {
    ff_cg *cg = s->cg;
    const ff_pc initial = s->criteria.method->initial;
    const bool is_warm = cg->solver->warm_start;
    FF_TRY(load_g(s));
    ff_field *guess = initial == FF_PC_SPECTRAL ? &cg->r : &cg->z;
    ff_axpby_job first = ff_axpby_make(&cg->x, &cg->x, guess);
    for (int64_t i = 0; i < s->count; i++) {
        ff_monitor *m = &s->item[i].monitor;
        const double norm = s->item[i].g_norm = sqrt(s->dots[i].dot[0]);
        first.a[i] = is_warm && norm != 0;
        first.b[i] = 0;
        if (first.a[i]) continue;
        if (norm == 0) ff_monitor_stop(m, FF_CONVERGED);
        ff_monitor_record_true_residual(m, isfinite(norm) ? norm > 0 : (double)NAN);
    }
    *iterations = !is_warm && initial != FF_PC_NONE && should_continue(s, 0);
    if (*iterations) FF_TRY(ff_precondition(cg->preconditioners, initial, guess, &cg->r));
    for (int64_t i = 0; *iterations && i < s->count; i++) {
        ff_monitor *m = &s->item[i].monitor;
        if (!m->is_active) continue;
        first.b[i] = 1 / s->item[i].scale;
        m->needs_restart = true;
        m->error_bound = initial_error_bound(s, i);
        m->report->iterations = 1;
    }
    FF_TRY(assign(s, &first, &cg->x, guess));
    if (is_warm || *iterations) {
        FF_TRY(find_dots(s, &cg->x, NULL, NULL));
        record_x(s);
    }
    return restart(s);
}

/* Sets z, and stops the items that it shows to have converged. This is the flexible form of beta,
 * which allows a preconditioner that is not symmetric, such as a V-cycle. */
static ff_status precondition(state *s, bool may_converge) {
    ff_cg *cg = s->cg;
    const ff_solve_method *method = s->criteria.method;
    double verifier_size[FF_MAX_ITEMS] = {0};
    if (may_converge && method->verifier != FF_PC_NONE) {
        FF_TRY(ff_precondition(cg->preconditioners, method->verifier, &cg->z, &cg->r));
        FF_TRY(find_dots(s, &cg->z, NULL, NULL));
        for (int64_t i = 0; i < s->count; i++) verifier_size[i] = max_norm(s, i);
    }
    bool has_beta = false;
    for (int64_t i = 0; method->is_cg && i < s->count; i++) has_beta |= s->item[i].curvature > 0;
    FF_TRY(ff_precondition(cg->preconditioners, s->preconditioner, &cg->z, &cg->r));
    FF_TRY(find_dots(s, &cg->z, has_beta ? &cg->q : NULL, NULL));
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        if (it->monitor.is_active)
            ff_monitor_record_correction(&it->monitor, max_norm(s, i) / it->scale,
                                         verifier_size[i] / it->scale);
        it->beta = has_beta && it->curvature > 0 ? -s->dots[i].dot[0] / it->curvature : 0;
    }
    return FF_OK;
}

/* p = z + beta p */
static ff_status update_direction(state *s) {
    ff_cg *cg = s->cg;
    ff_axpby_job update = ff_axpby_make(&cg->p, &cg->z, &cg->p);
    bool has_beta = false;
    for (int64_t i = 0; i < s->count; i++) {
        update.b[i] = s->item[i].beta;
        has_beta |= update.b[i] != 0;
    }
    if (has_beta) return axpby(s, &update);
    FF_SWAP(cg->p, cg->z);
    return FF_OK;
}

/* Returns alpha, the multiple of p that minimises the energy, or 0 if there is no minimum. In the
 * null space of a singular matrix, rounding gives the curvature either sign. */
static double line_search(state *s, int64_t i) {
    item *it = &s->item[i];
    const double curvature = s->dots[i].dot[0], slope = s->dots[i].dot[1], size = max_norm(s, i);
    it->curvature = 0;
    if (!it->monitor.is_active) return 0;
    if (curvature > 0 && isfinite(curvature + slope / curvature)) {
        it->curvature = curvature;
        it->max_curvature = fmax(it->max_curvature, curvature / size / size);
        return slope / curvature;
    }
    if (curvature <= 0 && -curvature <= sqrt(s->criteria.epsilon) * it->max_curvature * size * size)
        ff_monitor_record_null_direction(&it->monitor);
    else
        interrupt(&it->monitor, FF_BROKE_DOWN);
    return 0;
}

/* x += alpha p, and r -= alpha q */
static ff_status take_step(state *s) {
    ff_cg *cg = s->cg;
    FF_TRY(ff_system_multiply(cg->system, &cg->q, &cg->p));
    FF_TRY(find_dots(s, &cg->p, &cg->q, &cg->r));
    ff_axpby_job update_x = ff_axpby_make(&cg->x, &cg->x, &cg->p),
                 update_r = ff_axpby_make(&cg->r, &cg->r, &cg->q);
    double step[FF_MAX_ITEMS] = {0};
    for (int64_t i = 0; i < s->count; i++) {
        const double alpha = line_search(s, i);
        update_r.b[i] = -alpha;
        update_x.b[i] = alpha / s->item[i].scale;
        step[i] = fabs(update_x.b[i]) * max_norm(s, i);
    }
    update_x.dots = 1; /* for its minimum and maximum */
    FF_TRY(axpby(s, &update_x));
    record_x(s);
    update_r.with[update_r.dots++] = cg->r.data;
    FF_TRY(axpby(s, &update_r));
    for (int64_t i = 0; i < s->count; i++) {
        item *it = &s->item[i];
        if (it->curvature > 0)
            ff_monitor_record_step(&it->monitor, step[i], sqrt(s->dots[i].dot[0]) / it->g_norm);
    }
    return FF_OK;
}

static ff_status iterate(state *s) {
    const ff_pc fallback = s->criteria.method->fallback;
    int iterations = 0;
    FF_TRY(start(s, &iterations));
    for (;; iterations++) {
        bool may_converge = false;
        for (int64_t i = 0; i < s->count; i++)
            may_converge |= ff_monitor_may_converge(&s->item[i].monitor);
        if (may_converge) FF_TRY(precondition(s, true));
        if (!should_continue(s, iterations)) return restart(s);
        if (!may_converge) FF_TRY(precondition(s, false));
        FF_TRY(update_direction(s));
        FF_TRY(take_step(s));
        if (fallback != FF_PC_NONE && iterations + 1 == FALLBACK_ITERATION) {
            s->preconditioner = fallback;
            for (int64_t i = 0; i < s->count; i++) ff_monitor_record_fallback(&s->item[i].monitor);
        }
        FF_TRY(restart(s));
    }
}

/* Sets each item that broke down to NaN, so that it cannot be taken for a solution. */
static ff_status finish(state *s, ff_cg_result *results) {
    ff_axpby_job fill = ff_axpby_make(&s->cg->x, &s->cg->x, NULL);
    bool is_needed = false;
    for (int64_t i = 0; i < s->count; i++) {
        results[i].g_norm = s->item[i].g_norm / s->item[i].scale;
        if (results[i].report.outcome != FF_BROKE_DOWN) continue;
        results[i].report.residual = fill.a[i] = NAN;
        is_needed = true;
    }
    return is_needed ? axpby(s, &fill) : FF_OK;
}

ff_status ff_cg_solve(ff_cg *cg, const ff_field *g, ff_cg_result *results) {
    const ff_solve_method *method = &cg->preconditioners->method;
    item items[FF_MAX_ITEMS];
    ff_dots dots[FF_MAX_ITEMS];
    state s = {.cg = cg,
               .call = cg->system->call,
               .g = g,
               .criteria = {cg->solver, method, cg->x.bits == 32 ? FLT_EPSILON : DBL_EPSILON},
               .preconditioner = method->preconditioner,
               .count = cg->x.shape[0],
               .item = items,
               .dots = dots};
    double prior[FF_MAX_ITEMS];
    FF_TRY(ff_find_prior_amplification(prior, cg->system, &cg->z));
    for (int64_t i = 0; i < s.count; i++) {
        items[i] = (item){.monitor = ff_monitor_make(&s.criteria, &results[i].report)};
        items[i].monitor.error.prior_amplification = prior[i];
    }
    FF_TRY(iterate(&s));
    return finish(&s, results);
}
