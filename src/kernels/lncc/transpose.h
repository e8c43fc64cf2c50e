/* The transpose of a box sum along one axis, as another box sum.
 *
 * For most boundaries the matrix is symmetric, so the coefficients are extended as the images are.
 * With dct1 that holds once the two end boxes count twice, and the two end voxels half. With
 * replicate, an end voxel is in the nearest boxes several times. Those extra terms go at the far
 * end of the halo, which no other voxel's window reaches. */
#ifndef FF_KERNELS_LNCC_TRANSPOSE_H
#define FF_KERNELS_LNCC_TRANSPOSE_H

#include "kernels/common/bound.h"

FF_INLINE int ff_box_multiplicity(int bound, ff_index at, ff_index size) {
    return bound == FF_BOUND_DCT1 && (at == 0 || at == size - 1) ? 2 : 1;
}

/* The sum over i < count of `times - i` copies of the box at first + i * step. */
typedef struct {
    ff_index first;
    int count, step, times, sign;
} ff_box_terms;

/* What the extended coefficients are at any position. */
FF_INLINE ff_box_terms ff_box_terms_at(int bound, ff_index at, ff_index size, int radius) {
    const ff_folded folded = ff_fold(bound, at, size);
    ff_box_terms terms = {folded.index, folded.sign != 0, at < 0 ? 1 : -1, 1, folded.sign};
    if (bound == FF_BOUND_REPLICATE && folded.index != at) {
        terms.count = at == -radius || at == size - 1 + radius ? (int)ff_min(radius, size) : 0;
        terms.times = radius;
    }
    return terms;
}

#endif
