#include "error_estimate.h"

#include <math.h>
#include <string.h>

/* Slower modes than those seen so far may lie beneath them. */
#define MARGIN 3.0

/* The gain that is assumed until corrections have shrunk, as at a warm start. */
#define UNPROVEN_GAIN 1e3

void ff_error_restart(ff_error_estimate *e) {
    e->travelled = e->last = 0;
    memset(e->mark, 0, sizeof e->mark);
}

void ff_error_note_correction(ff_error_estimate *e, double size) {
    if (e->first == 0) e->first = e->least = size;
    e->least = fmin(e->least, size);
    e->before_last = e->last;
    e->last = size;
    if (e->mark[0].correction > 0 && size > e->mark[0].correction / 2) return;
    memmove(e->mark + 1, e->mark, sizeof e->mark - sizeof *e->mark);
    e->mark[0].correction = size;
    e->mark[0].travelled = e->travelled;
}

void ff_error_note_step(ff_error_estimate *e, double size) {
    e->travelled += size;
    for (int m = 0; m < FF_ERROR_MARKS && e->mark[m].correction > 0; m++)
        e->gain = fmax(e->gain, (e->travelled - e->mark[m].travelled) / e->mark[m].correction);
}

double ff_error_unproven(const ff_error_estimate *e, double correction) {
    const double shrinking = e->first > 0 ? e->least / e->first : 1;
    return MARGIN * fmax(fmax(1, e->hidden_gain), UNPROVEN_GAIN * shrinking) * correction;
}

double ff_error_measured(const ff_error_estimate *e, double correction) {
    return MARGIN * fmax(1, e->gain) * correction;
}

double ff_error_next_correction(const ff_error_estimate *e) {
    return e->last < e->before_last ? e->last * (e->last / e->before_last) : e->last;
}
