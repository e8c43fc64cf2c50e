/* splinc by its definition: sampling the coefficients at the integers gives the samples back,
 * wherever no tap is on a hole. A hole is a sample that is not finite, and is its own coefficient.
 */
#ifndef TESTS_REFERENCE_SPLINC_H
#define TESTS_REFERENCE_SPLINC_H

#include "support/subject.h"

/* The subject keeps the pointer to the prefilter. */
subject prefilter_subject(array *out, array *field, const ff_prefilter *prefilter);

/* The call succeeds, meets that definition, and writes only to out, which may be field. */
void expect_prefilter(array *out, const array *field, const ff_prefilter *prefilter);

/* How far from its sample a correctly rounded solve can leave a sampled coefficient. */
double prefilter_tolerance(const array *coefficients, const ff_prefilter *prefilter);

#endif
