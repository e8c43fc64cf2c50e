/* Operations on regularisers. reg_field.h and reg_flow.h define and construct the two kinds.
 *
 * A regulariser is an energy E(x) = x' L x / 2. L is symmetric positive semidefinite for any size
 * and mix of boundary conditions, and is applied matrix-free. docs/regularisers.md has the
 * definitions.
 *
 * - Fields are (*batch, *spatial, C), all float32 or all float64. A flow has C = ndim. An output
 *   has every batch axis of the inputs.
 * - `weight` scales the penalties at each voxel, and NULL means 1. It is (*batch, *spatial, 1), or
 *   for a field also (*batch, *spatial, C). It should be positive; this is not checked.
 * - `hessian` is H, a matrix per voxel in any form of posdef.h, and NULL means 0. Its spatial axes
 *   broadcast too.
 * - Results are bitwise identical at any thread count.
 */
#ifndef FF_API_REG_H
#define FF_API_REG_H

#include "../core/bound.h"
#include "../core/context.h"

FF_BEGIN_C

typedef enum ff_reg_kind { FF_REG_FIELD = 0, FF_REG_FLOW = 1 } ff_reg_kind;

/* The penalties on the values, their first differences and their second differences. */
typedef struct ff_penalties {
    double absolute, membrane, bending;
} ff_penalties;

/* Penalties are finite and not negative. Voxel sizes are finite and positive. */
typedef struct ff_regulariser {
    uint64_t size;
    int32_t kind;              /* an ff_reg_kind */
    int32_t ndim;              /* 1 to FF_MAX_DIM */
    int32_t mode;              /* an ff_mode; only for matvec, diag, kernel and density */
    int32_t bound[FF_MAX_DIM]; /* an ff_bound, FF_BOUND_SLIDING included */
    double voxel_size[FF_MAX_DIM];
    double absolute, membrane, bending;
    double shears, div; /* 0 for a field */
    /* For a field: NULL, or one entry for each of its `channels`, in host memory. They replace
     * absolute, membrane and bending. */
    const ff_penalties *per_channel;
    int64_t channels;
} ff_regulariser;

/* All penalties are 0, voxel sizes are 1, and every axis has the same boundary condition. */
static inline ff_regulariser ff_regulariser_make(ff_reg_kind kind, int ndim, ff_bound bound) {
    const int32_t b = (int32_t)bound;
    ff_regulariser reg = {sizeof(ff_regulariser),
                          (int32_t)kind,
                          ndim,
                          FF_MODE_SET,
                          {b, b, b},
                          {1, 1, 1},
                          0,
                          0,
                          0,
                          0,
                          0,
                          NULL,
                          0};
    return reg;
}

/* out = (H + L) x, in one pass. */
FF_API ff_status ff_reg_matvec(ff_context *ctx, const DLTensor *out, const DLTensor *x,
                               const DLTensor *hessian, const DLTensor *weight,
                               const ff_regulariser *reg);

/* The diagonal of L for a field of out's shape, including boundary effects. */
FF_API ff_status ff_reg_diag(ff_context *ctx, const DLTensor *out, const DLTensor *weight,
                             const ff_regulariser *reg);

/* The convolution kernel of L in the interior, centred on index n / 2 of each axis and padded with
 * zeros. For a field, out is (*spatial, C). For a flow it is (*spatial, ndim, ndim), and entry
 * (c, e) maps component e of the input to component c of the result. Each spatial size must be at
 * least 5 with bending, 1 with `absolute` alone, and otherwise 3. */
FF_API ff_status ff_reg_kernel(ff_context *ctx, const DLTensor *out, const ff_regulariser *reg);

/* E(x) for each batch item. out is (*batch), and float32 or float64 whatever the type of x. It is a
 * sum of squared differences, accumulated in float64. */
FF_API ff_status ff_reg_energy(ff_context *ctx, const DLTensor *out, const DLTensor *x,
                               const DLTensor *weight, const ff_regulariser *reg);

/* Each voxel's contribution to x' L y / 2, which is also the derivative with respect to its weight.
 * out has the shape of a weight; with one channel, it is summed over the channels of x. If y is
 * NULL it is x, and the sum of weight * out is then E(x). */
FF_API ff_status ff_reg_density(ff_context *ctx, const DLTensor *out, const DLTensor *x,
                                const DLTensor *y, const ff_regulariser *reg);

/* The block-Jacobi preconditioner: out = (H + diag L)^-1 g at each voxel. Where that matrix is
 * singular (posdef.h), each linearly dependent channel gets 0. A NaN in the matrix gives NaN, and
 * an infinity gives 0 or NaN. */
FF_API ff_status ff_reg_precond(ff_context *ctx, const DLTensor *out, const DLTensor *g,
                                const DLTensor *hessian, const DLTensor *weight,
                                const ff_regulariser *reg);

/* Gauss-Seidel sweeps on (H + L) x = g, in place. Each voxel in turn gets
 * x += precond(g - (H + L) x), so x' (H + L) x / 2 - g' x never increases. Voxels are coloured so
 * that those updated in parallel are not coupled. The colouring depends on the shape, the type, the
 * layout and the kind of device, and so does x until it has converged. */
FF_API ff_status ff_reg_relax(ff_context *ctx, const DLTensor *x, const DLTensor *g,
                              const DLTensor *hessian, const DLTensor *weight,
                              const ff_regulariser *reg, int sweeps);

FF_END_C

#endif
