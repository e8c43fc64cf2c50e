/* splinc: the job that src/lib hands to a back end, and the leaves that both back ends build. */
#ifndef FF_KERNELS_SPLINC_DISPATCH_H
#define FF_KERNELS_SPLINC_DISPATCH_H

#include <fastfields/api/splinc.h>

#include "driver.h"
#include "leaves.h"

/* X(..., real, index): one table of leaves each, from one compilation of a template. */
#define FF_SPLINC_VARIANTS(X, ...) FF_EACH_REAL(FF_EACH_INDEX, X, __VA_ARGS__)

/* X(ndim, bound): the leaves of one table. ndim counts the axes that enumerate the lines. The code
 * depends on the order only through the radius, order / 2, and a leaf has a stage for each radius.
 */
#define FF_SPLINC_LEAVES(X) FF_EACH_NDIM(FF_EACH_BOUND, X)

/* X(..., radius): the radii that filter. Radius 0 copies. */
#define FF_EACH_SPLINC_RADIUS(X, ...) X(__VA_ARGS__, 1) X(__VA_ARGS__, 2) X(__VA_ARGS__, 3)
#define FF_SPLINC_MAX_RADIUS (FF_MAX_ORDER / 2)

/* A line is solved by the LU factors of its banded matrix, as a forward and a backward sweep. In
 * each, with radius = order / 2, a sample becomes
 *
 *   scale * itself + the sum of gain[j] * (the result j + 1 samples back), for j < radius
 *
 * The factors are scaled so that the backward sweep preserves a constant signal, as does the
 * forward one if the boundary does. Each sweep starts from zeros. With dft every row is the
 * steady-state one, and each sweep first warms up on the samples before its start, wrapping around
 * as often as needed. */
typedef struct {
    double scale, gain[FF_SPLINC_MAX_RADIUS];
} ff_factor_row;

/* Away from both ends the factors are constant in float64, so the table has a fixed size. */
enum { FF_FACTOR_ROWS = 48, FF_FACTOR_STEADY = 40 };

/* A warm-up takes one `horizon` of samples, or this many if it has narrow gaps. Across those, the
 * state decays up to 2.6 times more slowly. */
enum { FF_HORIZONS_WITH_GAPS = 3 };

/* Filters every line along one axis. No count is 0, and `in` may equal `out`. Line axes are sorted
 * by the stride of `out`, the smallest last; unused ones come first, with size 1. */
typedef struct {
    const void *in;
    void *out;
    int ndim, order, bound, real_bits;
    bool fits_32_bits; /* all offsets fit in 32 bits, and all sizes in 30 */
    int horizon;       /* after this many samples, the initial state has decayed below rounding */
    double lead;       /* a sweep shifts a linear ramp by this many samples */
    int64_t length, in_step, out_step;
    int64_t lines[3], in_stride[3], out_stride[3];
    ff_factor_row factors[2][FF_FACTOR_ROWS]; /* forward and backward; orders 0 and 1 have none */
} ff_splinc_job;

static inline int ff_splinc_slot(const ff_splinc_job *job) {
    return ff_bound_slot(job->ndim - 1, &job->bound, 1);
}

typedef struct {
    ff_status (*run)(ff_context *ctx, const ff_splinc_job *job);
} ff_splinc_driver;

FF_DECLARE_DRIVERS(splinc)

#endif
