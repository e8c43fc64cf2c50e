/* posdef: the job that src/lib hands to a back end, and the leaves that both back ends build. */
#ifndef FF_KERNELS_POSDEF_DISPATCH_H
#define FF_KERNELS_POSDEF_DISPATCH_H

#include <fastfields/api/posdef.h>

#include "driver.h"
#include "kernels/common/operand.h"
#include "kernels/posdef/ldl.h"
#include "leaves.h"

/* X(..., real, index): one table each, from one compilation of a template. */
#define FF_POSDEF_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

typedef enum {
    FF_SYM_MATVEC, /* out = matrix vector */
    FF_SYM_OUTER,  /* out, in any form, = the gradient by the matrix; `matrix` holds d_out */
    FF_SYM_SOLVE,  /* out = (matrix + diagonal)^-1 vector */
    FF_SYM_INVERT  /* out = matrix^-1, both packed */
} ff_sym_operation;

/* No count is 0. Loops are sorted by the stride of `out`, the smallest last. There is no loop over
 * batch items. `out` may be `vector`, or for FF_SYM_INVERT `matrix`. A matrix is packed if it has
 * more channels than the job; with one channel its stride is 0, so it reads as a diagonal. */
typedef struct {
    int operation, mode, real_bits;
    bool fits_32_bits;
    int64_t channels, size[3];
    ff_operand out, matrix, vector, diagonal;
} ff_posdef_job;

FF_INLINE bool ff_posdef_is_packed(const ff_posdef_job *job) {
    return (job->operation == FF_SYM_OUTER ? job->out : job->matrix).channels > job->channels;
}

/* How many of the matrix's entries a voxel loads into its scratch. */
FF_INLINE int64_t ff_posdef_entries(const ff_posdef_job *job) {
    return ff_max(job->matrix.channels, job->channels);
}

typedef struct {
    ff_status (*reserve)(ff_context *ctx, const ff_posdef_job *job);
    ff_status (*run)(ff_context *ctx, const ff_posdef_job *job);
} ff_posdef_driver;

FF_DECLARE_DRIVERS(posdef)

#endif
