/* B-spline taps and boundaries in float64, straight from their definitions. */
#ifndef TESTS_REFERENCE_SPLINE_H
#define TESTS_REFERENCE_SPLINE_H

#include <fastfields/fastfields.h>

typedef struct {
    int count;
    int64_t index[FF_MAX_ORDER + 1];    /* of the stored sample */
    int sign[FF_MAX_ORDER + 1];         /* 0: the tap touches nothing */
    double weight[3][FF_MAX_ORDER + 1]; /* by derivative, without the sign */
} taps;

/* Sample k of the extended signal is the returned sign times the stored sample *index. */
int extend(int bound, int64_t n, int64_t k, int64_t *index);

/* The taps of the finite coordinate origin + x, on an axis of n samples. */
taps find_taps(int64_t origin, double x, int64_t n, int order, int bound);

/* Moves an x that is halfway between two voxels onto the one that a rule of ff_ties chooses. */
double break_tie(int64_t origin, double x, int64_t n, int bound, int ties);

#endif
