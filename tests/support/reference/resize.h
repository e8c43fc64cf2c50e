/* resize and restrict in float64, straight from their definitions. */
#ifndef TESTS_REFERENCE_RESIZE_H
#define TESTS_REFERENCE_RESIZE_H

#include "support/subject.h"

typedef enum { RESIZE, RESTRICT } direction;

subject resize_subject(direction way, array *out, array *in, const ff_resizing *resizing);

/* Makes the call, and compares `out` with the definition. */
void expect_resized(direction way, array *out, array *in, const ff_resizing *resizing);

/* Any order, boundary, anchor and antialiasing on each axis, or one choice for all. */
ff_resizing random_resizing(int ndim);

#endif
