/* Mutual information in float64, from its definition, with bounds on the rounding errors. */
#ifndef TESTS_REFERENCE_MUTUAL_INFORMATION_H
#define TESTS_REFERENCE_MUTUAL_INFORMATION_H

#include "support/problems/pairs.h"

subject mi_subject(pair_outputs outputs, array *a, array *b, array *weight,
                   const ff_similarity_options *options);

/* Makes the call, and compares each output with the reference. */
void check_mi(const subject *s);

/* For a subject that has been checked, with both gradients: the two steps give the same. */
void check_mi_in_two_steps(const subject *s);

ff_similarity_options mi_options(int ndim, int bins);
void set_range(ff_similarity_options *options, int image, double low, double high);

#endif
