/* Boundary conditions: how the n stored values of an axis extend to every integer index. */
#ifndef FF_CORE_BOUND_H
#define FF_CORE_BOUND_H

#include "status.h"

FF_BEGIN_C

typedef enum ff_bound {
    FF_BOUND_ZERO = 0,      /*  0  0  0 | 1 2 4 |  0  0  0 */
    FF_BOUND_REPLICATE = 1, /*  1  1  1 | 1 2 4 |  4  4  4 */
    FF_BOUND_DCT1 = 2,      /*  2  4  2 | 1 2 4 |  2  1  2 */
    FF_BOUND_DCT2 = 3,      /*  4  2  1 | 1 2 4 |  4  2  1 */
    FF_BOUND_DST1 = 4,      /* -2 -1  0 | 1 2 4 |  0 -4 -2 */
    FF_BOUND_DST2 = 5,      /* -4 -2 -1 | 1 2 4 | -4 -2 -1 */
    FF_BOUND_DFT = 6,       /*  1  2  4 | 1 2 4 |  1  2  4 */
    FF_BOUND_SLIDING = 7    /* not for sampling: dst2 for a flow's normal component, else dct2 */
} ff_bound;

/* "zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft" or "sliding"; otherwise NULL. */
FF_API const char *ff_bound_name(int bound);

/* The inverse of ff_bound_name. On failure, the message lists the valid names. */
FF_API ff_status ff_bound_from_name(ff_bound *bound, const char *name);

FF_END_C

#endif
