/* The filters in float64, straight from their definitions, and random calls of them. */
#ifndef TESTS_REFERENCE_FILTER_H
#define TESTS_REFERENCE_FILTER_H

#include "support/subject.h"

typedef enum { CORRELATE, GAUSSIAN, BOX, FILTERS } filter_kind;

/* Gives axis d a kernel of about this many taps. Random weights last until release_arrays(). */
void set_kernel(ff_filter_options *filter, filter_kind kind, int d, int length);

/* Random boundaries and direction, and kernels of up to `longest` taps. */
ff_filter_options random_filter(filter_kind kind, int ndim, int longest);

subject filter_subject(filter_kind kind, array *out, array *field, const ff_filter_options *filter);

/* Makes the call, and compares its result with the definition. */
void expect_filtered(filter_kind kind, array *out, array *field, const ff_filter_options *filter);

#endif
