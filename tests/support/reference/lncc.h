/* LNCC in float64, box by box from its definition, with bounds on the rounding errors. */
#ifndef TESTS_REFERENCE_LNCC_H
#define TESTS_REFERENCE_LNCC_H

#include "support/subject.h"

/* For a Gauss-Newton system, the gradient and Hessian take the places of d_a and d_b. */
enum { LNCC_A, LNCC_B, LNCC_WEIGHT, LNCC_VALUE, LNCC_D_A, LNCC_D_B };
enum { LNCC_GRADIENT = LNCC_D_A, LNCC_HESSIAN };

/* The outputs beside the value. */
typedef enum { VALUE_ONLY, WITH_D_A, WITH_D_B, WITH_BOTH, WITH_SYSTEM, LNCC_OUTPUTS } lncc_outputs;

/* The outputs are new, in random layouts, and have a's batch axes. */
subject lncc_subject(lncc_outputs outputs, array *a, array *b, array *weight,
                     const ff_similarity_options *options);

/* Makes the call, and loads its outputs. */
void run_lncc(const subject *s);

/* Likewise, and compares each with the reference. */
void check_lncc(const subject *s);

/* Random images that are correlated. */
void random_pair(shape s, int bits, layout how, array **a, array **b);

ff_similarity_options lncc_options(int ndim, int window, int bound);

#endif
