/* A regulariser by its definition: a sum of products of two finite differences, over the sites
 * (voxels, edges or cells) at which they are taken. It shares no stencil with the library. */
#ifndef TESTS_REFERENCE_REG_H
#define TESTS_REFERENCE_REG_H

#include "support/estimate.h"

/* All are in C order with the field's shape, which is (*batch, *spatial, C). */
typedef struct {
    estimate *product;     /* L x */
    estimate *own_product; /* with only the entries of L that are within a voxel */
    estimate *diagonal;
    estimate *density; /* of x and y */
} reg_reference;

/* `weight` has the field's shape too, or is NULL. */
reg_reference refer_to_energy(const ff_regulariser *reg, shape field, const double *x,
                              const double *y, const double *weight, double eps);

#endif
