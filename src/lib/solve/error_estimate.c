#include "error_estimate.h"

#include <math.h>
#include <string.h>

/* Allows for modes that converge more slowly than any measured so far. */
#define SAFETY_FACTOR 3.0

/* Assumed at the first iterate, as at a warm start, and reduced as the corrections shrink. */
#define INITIAL_AMPLIFICATION 1e3

/* A region that is surrounded by small weights is almost free to move, and no preconditioner models
 * that. Its error is understated by up to the contrast of the weights, unless H or `absolute`
 * constrains every voxel. */
ff_status ff_find_prior_amplification(double *prior, const ff_system *system,
                                      const ff_field *scratch) {
    const ff_reg_job *job = &system->job;
    for (int64_t i = 0; i < job->items; i++) prior[i] = 0;
    if (!system->weight.ndim) return FF_OK;
    const int64_t entries = ff_field_channels(&system->hessian);
    ff_dots weight[FF_MAX_ITEMS] = {0}, hessian[FF_MAX_ITEMS] = {0};
    for (int64_t c = 0; c < job->channels; c++) {
        if (c < ff_field_channels(&system->weight))
            FF_TRY(ff_field_statistics(system->call, weight, &system->weight, c, scratch));
        if (c < entries && entries <= job->channels)
            FF_TRY(ff_field_statistics(system->call, hessian, &system->hessian, c, scratch));
        const ff_diagonal diagonal = ff_system_diagonal(system, c);
        for (int64_t i = 0; i < job->items; i++) {
            const double constraint = diagonal.absolute * weight[i].min + hessian[i].min;
            const double contrast =
                weight[i].max / fmax(weight[i].min, constraint / diagonal.differences);
            prior[i] = fmax(prior[i], fmin(contrast, FF_MAX_PRIOR_AMPLIFICATION));
        }
    }
    return FF_OK;
}

void ff_error_restart(ff_error_estimate *e) {
    e->path_length = e->last = 0;
    memset(e->checkpoint, 0, sizeof e->checkpoint);
}

void ff_error_record_correction(ff_error_estimate *e, double size) {
    if (e->first == 0) e->first = e->smallest = size;
    e->smallest = fmin(e->smallest, size);
    e->before_last = e->last;
    e->last = size;
    if (e->checkpoint[0].correction > 0 && size > e->checkpoint[0].correction / 2) return;
    memmove(e->checkpoint + 1, e->checkpoint, sizeof e->checkpoint - sizeof *e->checkpoint);
    e->checkpoint[0].correction = size;
    e->checkpoint[0].path_length = e->path_length;
}

void ff_error_record_step(ff_error_estimate *e, double size) {
    e->path_length += size;
    for (int i = 0; i < FF_ERROR_CHECKPOINTS && e->checkpoint[i].correction > 0; i++) {
        const double moved = e->path_length - e->checkpoint[i].path_length;
        e->amplification = fmax(e->amplification, moved / e->checkpoint[i].correction);
    }
}

double ff_error_measured(const ff_error_estimate *e, double correction) {
    return SAFETY_FACTOR * fmax(1, e->amplification) * correction;
}

double ff_error_a_priori(const ff_error_estimate *e, double correction) {
    const double reduction = e->first > 0 ? e->smallest / e->first : 1;
    return SAFETY_FACTOR *
           fmax(fmax(1, e->prior_amplification), INITIAL_AMPLIFICATION * reduction) * correction;
}

double ff_error_next_correction(const ff_error_estimate *e) {
    return e->last < e->before_last ? e->last * (e->last / e->before_last) : e->last;
}
