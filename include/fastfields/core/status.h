/* Error reporting. The library never prints or aborts, and a call that is rejected or runs out of
 * memory has written nothing. The one exception is in solve.h: FFTW aborts if it runs out of
 * memory.
 */
#ifndef FF_CORE_STATUS_H
#define FF_CORE_STATUS_H

#include "linkage.h"

FF_BEGIN_C

typedef enum ff_status {
    FF_OK = 0,
    FF_ERROR_ARGUMENT = 1,  /* a missing argument, a malformed tensor or an option out of range */
    FF_ERROR_SHAPE = 2,     /* incompatible shapes, or a size over the limit */
    FF_ERROR_DTYPE = 3,     /* an element type that the function does not take */
    FF_ERROR_DEVICE = 4,    /* tensors on different devices, or on a kind that has no back end */
    FF_ERROR_OVERLAP = 5,   /* an output shares memory with itself or with another argument */
    FF_ERROR_MEMORY = 6,    /* an allocation failed */
    FF_ERROR_NO_DEVICE = 7, /* a GPU, its driver, an instruction set or FFTW is absent */
    FF_ERROR_CUDA = 8       /* the CUDA runtime failed; outputs may be partly written */
} ff_status;

/* The message of the calling thread's most recent failure. It names the argument, its value and
 * what was expected, and is valid until that thread's next failure. */
FF_API const char *ff_last_error(void);

FF_END_C

#endif
