/* Calls of the similarity measures, and images to give them. */
#ifndef TESTS_PROBLEMS_PAIRS_H
#define TESTS_PROBLEMS_PAIRS_H

#include "support/subject.h"

/* For a Gauss-Newton system, the gradient and Hessian take the places of d_a and d_b. */
enum { PAIR_A, PAIR_B, PAIR_WEIGHT, PAIR_VALUE, PAIR_D_A, PAIR_D_B };
enum { PAIR_GRADIENT = PAIR_D_A, PAIR_HESSIAN };

/* The outputs beside the value. */
typedef enum { VALUE_ONLY, WITH_D_A, WITH_D_B, WITH_BOTH, WITH_SYSTEM, PAIR_OUTPUTS } pair_outputs;

/* For a subject's `call`. */
ff_status call_measure(__typeof__(ff_lncc) *measure, ff_context *ctx, const subject *s);

/* The outputs are new, in random layouts, and have a's batch axes. */
subject pair_subject(ff_status (*call)(ff_context *, const subject *), pair_outputs outputs,
                     array *a, array *b, array *weight, const ff_similarity_options *options);

/* Makes the call, and loads its outputs. */
void run_pair(const subject *s);

/* Likewise, and every element of all three is exactly this. */
void expect_outputs(const subject *s, double value);

typedef subject subject_maker(pair_outputs outputs, array *a, array *b, array *weight,
                              const ff_similarity_options *options);

/* In a 2-D batch, a bad voxel or weight makes all the outputs of its item NaN, and no others. */
void expect_bad_items_are_nan(subject_maker *make, const ff_similarity_options *options);

/* Random images that are correlated. */
void random_pair(shape s, int bits, layout how, array **a, array **b);

/* None, any weights, a mask, or a mask with holes under it. */
array *random_weight(array *a, array *b, int ndim);

array *mapped(const array *x, double scale, double shift);

/* A plane of waves about 9 voxels long, at p + shift, from 3 to 7 times `scale`. */
array *waves(const double shift[2], double scale);

/* From a loaded 2-D system, for one translation of all voxels. */
void add_newton_step(const subject *s, double shift[2]);

#endif
