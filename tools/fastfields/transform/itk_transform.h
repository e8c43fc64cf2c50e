/* Converts ITK's linear transform types to an affine, for both its text and binary files. */
#ifndef COMMAND_ITK_TRANSFORM_H
#define COMMAND_ITK_TRANSFORM_H

#include "matrix.h"

/* `count` includes every number appended, but only the first 12 are stored, which is all that a
 * known type has. */
struct numbers {
    int count;
    double value[12];
};

struct itk_transform {
    char type[80]; /* such as AffineTransform_double_3_3 */
    struct numbers parameters, fixed;
};

/* From output points to input points, in RAS millimetres. A 2-D one leaves z as it is. */
struct affine {
    matrix map;
    int ndim; /* 0 if there is no transform */
};

/* The composition of a file's transforms so far. It starts zeroed. */
struct itk_chain {
    struct affine affine;
    bool is_composite;
};

void numbers_append(struct numbers *numbers, double value);

/* Fails, naming the type, unless it is one that itk_chain_append() knows. */
void itk_check_type(const char *type, const char *path);

void itk_chain_append(struct itk_chain *chain, const struct itk_transform *entry, const char *path);

#endif
