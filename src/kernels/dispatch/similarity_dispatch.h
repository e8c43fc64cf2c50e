/* Similarity measures: the pair of images that each one's job starts from. The jobs and drivers are
 * in lncc_dispatch.h and mutual_information_dispatch.h, so a program links only the one it calls.
 */
#ifndef FF_KERNELS_SIMILARITY_DISPATCH_H
#define FF_KERNELS_SIMILARITY_DISPATCH_H

#include <fastfields/api/similarity.h>

#include "driver.h"
#include "kernels/common/operand.h"
#include "leaves.h"

/* A pair uses the last ndim of its three axes, and the others have size 1. Axis 2 has the smallest
 * stride. Any output may be absent, but not both d_a or d_b and a Gauss-Newton system. */
typedef struct {
    int ndim, real_bits;
    bool fits_32_bits;
    int64_t items, channels, size[3];
    int spatial[3]; /* which of the caller's spatial axes each is, or -1 */
    ff_operand a, b, weight;
    ff_operand value; /* only its item stride is set */
    ff_operand d_a, d_b, gradient, hessian;
} ff_image_pair;

#endif
