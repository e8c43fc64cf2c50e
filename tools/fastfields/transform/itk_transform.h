/* Converts ITK's linear transform types to matrices. */
#ifndef COMMAND_ITK_TRANSFORM_H
#define COMMAND_ITK_TRANSFORM_H

#include "matrix.h"
#include "text.h"

struct itk_transform {
    char type[80]; /* such as AffineTransform_double_3_3 */
    struct numbers parameters, fixed;
};

/* 2 or 3. Fails, naming the type, unless it is linear or a CompositeTransform. */
int itk_type_ndim(const char *type, const char *path);

/* The map in RAS millimetres. A CompositeTransform's own entry gives the identity. */
matrix itk_transform_matrix(const struct itk_transform *entry, const char *path);

#endif
