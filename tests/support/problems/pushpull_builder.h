/* Builds pushpull problems with random contents, from parameters that a test may edit first. */
#ifndef TESTS_PROBLEMS_PUSHPULL_BUILDER_H
#define TESTS_PROBLEMS_PUSHPULL_BUILDER_H

#include "pushpull.h"

typedef enum { GRID, DISPLACEMENT, AFFINE_GRID, AFFINE_DISPLACEMENT, AFFINE_ALONE, SOURCES } source;

/* Where the points lie. Any of them may fall on a knot. */
typedef enum {
    SMOOTH,    /* a slight warp of the points' own lattice, as in an image */
    STRETCHED, /* the same, scaled to cover the field and its edges */
    INSIDE,    /* scattered with every tap inside, if the field is long enough */
    AROUND,    /* scattered over the field and just past it */
    ON_KNOTS,  /* the same, at multiples of a half */
    FAR,       /* scattered over several periods */
    WILD,      /* STRETCHED, with some coordinates huge, infinite or NaN */
    SPREADS
} spread;

typedef struct {
    operation op;
    source source;
    spread spread;
    ff_units units;             /* only of a GRID */
    double shift;               /* added to every coordinate */
    shape batch, field, points; /* only a grid's points may differ in rank from the field */
    int channels;
    int bits, points_bits, affine_bits;
    int result_bits; /* of TO_VALUES, if that is not 0 */
    ff_sampling sampling;
    arrangement arrangement; /* ARRANGEMENTS: each array has its own */
    bool broadcasts;         /* arrays may lack batch axes, or have them with size 1 */
    bool omits;              /* optional arguments may be left out */
    role far_role;           /* the array whose layout gets `span`, if that is not 0 */
    int64_t span;
} pushpull_params;

/* float64 in C order, with a grid, no batch and one channel. */
pushpull_params plain_params(operation op, shape field, shape points, int order, ff_bound bound);

/* Small, with every choice made at random. */
pushpull_params random_params(operation op, int ndim);
operation random_operation(void);

/* Releases all earlier arrays. Outputs start with random values too. */
problem build_problem(const pushpull_params *r);

/* Builds the problem, and compares its result with the reference. */
void check_pushpull(const pushpull_params *r);

#endif
