/* How calls report failure. The library never prints or aborts, and a call that is refused, or that
 * runs out of memory, has written nothing. solve.h has the exceptions. */
#ifndef FF_CORE_STATUS_H
#define FF_CORE_STATUS_H

#include "linkage.h"

FF_BEGIN_C

typedef enum ff_status {
    FF_OK = 0,
    FF_ERROR_ARGUMENT = 1,  /* a missing argument, a malformed tensor or an option out of range */
    FF_ERROR_SHAPE = 2,     /* shapes that do not fit together, or a size past the limit */
    FF_ERROR_DTYPE = 3,     /* an element type that the function does not take */
    FF_ERROR_DEVICE = 4,    /* tensors on different devices, or on a kind that has no back end */
    FF_ERROR_OVERLAP = 5,   /* an output shares memory with itself or with another argument */
    FF_ERROR_MEMORY = 6,    /* an allocation failed */
    FF_ERROR_NO_DEVICE = 7, /* a GPU, its driver, an instruction set or FFTW is absent */
    FF_ERROR_CUDA = 8       /* the CUDA runtime failed; outputs may be partly written */
} ff_status;

/* Why the calling thread's latest failed call failed: the argument, what it was and what was
 * expected. The text is valid until that thread's next failure. */
FF_API const char *ff_last_error(void);

FF_END_C

#endif
