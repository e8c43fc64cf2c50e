/* LNCC in float64, box by box from its definition, with bounds on the rounding errors. */
#ifndef TESTS_REFERENCE_LNCC_H
#define TESTS_REFERENCE_LNCC_H

#include "support/problems/pairs.h"

subject lncc_subject(pair_outputs outputs, array *a, array *b, array *weight,
                     const ff_similarity_options *options);

/* Makes the call, and compares each output with the reference. */
void check_lncc(const subject *s);

ff_similarity_options lncc_options(int ndim, int window, int bound);

#endif
