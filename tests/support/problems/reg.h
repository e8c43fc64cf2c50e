/* Calls of the regularisers, made from a recipe and checked against the reference. */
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
    layout layout;       /* of every array, unless `mixes_layouts`; only the field has the reach */
    bool mixes_layouts;
} reg_params;

/* With every penalty, dct2, no weight, no hessian, and C order. A field has 2 channels. */
reg_params plain_reg_params(reg_operation operation, ff_reg_kind kind, shape spatial, int bits);

/* Everything else is random. */
reg_params random_reg_params(reg_operation operation, ff_reg_kind kind, shape spatial);

/* Gives a field random penalties for each of its channels. */
void vary_penalties(reg_params *params);

/* The arrays of the subject. A relaxation's x is its output. */
enum { REG_X, REG_OTHER, REG_HESSIAN, REG_WEIGHT, REG_OUT };

/* It borrows the recipe, and follows later changes to its `reg`. */
subject reg_subject(const reg_params *params);

/* (H + L) x by the reference, for an x with the whole batch. */
const estimate *refer_to_product(const subject *s, const double *x);

/* The call succeeds, agrees with the reference, and writes only to its output. */
void expect_reg(const subject *s);

/* The same for a new subject, whose arrays it then releases with all others. */
void check_reg(const reg_params *params);

#endif
