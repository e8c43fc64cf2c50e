/* posdef: products, solves and inverses of a small symmetric matrix at each voxel.
 *
 * Vectors are (..., C), and all leading axes broadcast to the output's. The length of a matrix's
 * last axis selects its form:
 *
 *   C (C + 1) / 2   packed: the diagonal, then the upper triangle by rows. For C = 3 that is
 *                   (h00, h11, h22, h01, h02, h12).
 *   C               diagonal
 *   1               a multiple of the identity
 *
 * All tensors are float32, or all float64. "In place" means the same first element and strides.
 *
 * A matrix counts as singular unless it is finite and positive definite to working precision:
 * scaled to a unit diagonal, its condition number must be below about 1 / (C epsilon). Solving or
 * inverting a singular matrix gives NaN in every channel of that voxel, and in no other voxel.
 */
#ifndef FF_API_POSDEF_H
#define FF_API_POSDEF_H

#include "../core/context.h"

FF_BEGIN_C

/* out = matrix * vector. It works in place on the vector. */
FF_API ff_status ff_sym_matvec(ff_context *ctx, const DLTensor *out, const DLTensor *matrix,
                               const DLTensor *vector, ff_mode mode);

/* The gradient of ff_sym_matvec with respect to its matrix, in d_matrix's form. It is not summed
 * over any leading axis. The gradient with respect to the vector is ff_sym_matvec of d_out. */
FF_API ff_status ff_sym_matvec_backward(ff_context *ctx, const DLTensor *d_matrix,
                                        const DLTensor *d_out, const DLTensor *vector,
                                        ff_mode mode);

/* out = (matrix + diagonal)^-1 vector. `diagonal` is (..., C), (..., 1) or NULL. It works in place
 * on the vector. */
FF_API ff_status ff_sym_solve(ff_context *ctx, const DLTensor *out, const DLTensor *matrix,
                              const DLTensor *vector, const DLTensor *diagonal);

/* The inverse of a packed matrix, packed. It works in place. */
FF_API ff_status ff_sym_invert(ff_context *ctx, const DLTensor *out, const DLTensor *matrix);

FF_END_C

#endif
