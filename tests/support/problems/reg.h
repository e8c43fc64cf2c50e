/* Calls of the regularisers, made from parameters and checked against the reference. */
#ifndef TESTS_PROBLEMS_REG_H
#define TESTS_PROBLEMS_REG_H

#include "matrices.h"
#include "support/subject.h"

typedef enum { MATVEC, DIAG, ENERGY, DENSITY, PRECOND, RELAX, REG_OPERATIONS } reg_operation;
typedef enum { UNWEIGHTED, SHARED_WEIGHT, WEIGHT_PER_CHANNEL } weighting;

typedef struct {
    reg_operation operation;
    ff_regulariser reg;
    shape batch, spatial;
    int channels, bits;
    matrix_form hessian;
    weighting weighting; /* for a density, that of its output */
    layout layout; /* of every array, unless `mixes_layouts`; only the field takes its `span` */
    bool mixes_layouts;
} reg_params;

/* With every penalty, dct2, no weight, no hessian, and C order. A field has 2 channels. */
reg_params plain_reg_params(reg_operation operation, ff_reg_kind kind, shape spatial, int bits);

/* With random penalties, boundaries, voxel sizes, mode, Hessian, weights and layout. */
reg_params random_reg_params(reg_operation operation, ff_reg_kind kind, shape spatial);

/* Gives a field random penalties for each of its channels. */
void vary_penalties(reg_params *params);

/* The arrays of the subject. A relaxation's x is its output. */
enum { REG_X, REG_OTHER, REG_HESSIAN, REG_WEIGHT, REG_OUT };

/* It borrows the parameters, and follows later changes to their `reg`. */
subject reg_subject(const reg_params *params);

/* (H + L) x by the reference, for an x with the whole batch. */
const estimate *refer_to_product(const subject *s, const double *x);

/* The call succeeds, agrees with the reference, and writes only to its output. */
void expect_reg(const subject *s);

/* Builds a subject, runs expect_reg on it, and then releases all arrays. */
void check_reg(const reg_params *params);

/* check_reg for every operation of every leaf in one variant, which `bits` and `span` choose. */
void check_reg_leaves(int bits, int64_t span);

#endif
