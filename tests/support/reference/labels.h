/* Votes of labels in float64, straight from their definitions. */
#ifndef TESTS_REFERENCE_LABELS_H
#define TESTS_REFERENCE_LABELS_H

#include "support/subject.h"

/* A tap of one axis. `offset` is among the values of the labels, or negative for label 0. */
typedef struct {
    int64_t offset;
    double weight, past; /* how far the tap is above the point */
} voter;

typedef struct {
    voter *at;
    int64_t count;
} voters;

/* The label with the most weight, and of those the first, by the order of ties. */
double reference_vote(const double *labels, int ndim, voters axis[FF_MAX_DIM]);

/* Gives the array up to `count` different labels, in runs of random lengths up to `longest`. */
void fill_with_labels(array *a, int count, int longest);

subject resize_labels_subject(array *out, array *labels, const ff_resize_labels_options *options);

/* Makes the call, and compares `out` with the definition. */
void expect_resized_labels(array *out, array *labels, const ff_resize_labels_options *options);

#endif
