/* A problem is one call of pushpull, with its arrays and options. */
#ifndef TESTS_PROBLEMS_PUSHPULL_H
#define TESTS_PROBLEMS_PUSHPULL_H

#include "support/subject.h"

typedef enum {
    PULL,
    GRAD,
    HESS,
    PUSH,
    COUNT,
    PULL_BACKWARD,
    GRAD_BACKWARD,
    PUSH_BACKWARD,
    COUNT_BACKWARD,
    OPERATIONS
} operation;

/* Arrays are named for their shape: the d_out of push is a FIELD, and the result of pull is
 * TO_VALUES. Each output is OUTPUT_OF the input of its shape. */
typedef enum {
    FIELD,
    VALUES,
    POINTS,
    AFFINE,
    TO_FIELD,
    TO_VALUES,
    TO_POINTS,
    TO_AFFINE,
    ROLES
} role;

#define OUTPUT_OF(input) ((input) + TO_FIELD)

typedef struct {
    const char *name;
    int derivative;              /* the order of the derivative that the values hold */
    const char *argument[ROLES]; /* its name in the header, or NULL if there is none */
} operation_traits;

extern const operation_traits traits[OPERATIONS];

static inline bool is_backward(operation op) {
    return op >= PULL_BACKWARD;
}

static inline int term_count(int ndim, int derivative) {
    return derivative == 0 ? 1 : derivative == 1 ? ndim : ndim * (ndim + 1) / 2;
}

typedef struct {
    operation op;
    int ndim;
    shape points;
    ff_coords at;
    ff_sampling sampling;
    array *array[ROLES];   /* NULL where absent */
    double position_error; /* in voxels, where the affine cannot be applied exactly */
} problem;

ff_status call_in(ff_context *ctx, const problem *p);

/* Calls in the target's context, and loads the outputs. */
void run(const problem *p);

/* The call succeeds, agrees with the reference, and writes only to its outputs' elements. */
void expect_reference(const problem *p);

/* The subject points to the problem, which must outlive it. */
subject subject_of(const problem *p);

#endif
