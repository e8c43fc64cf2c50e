/* Setting an output to zero. */
#ifndef FF_LIB_CORE_CLEAR_H
#define FF_LIB_CORE_CLEAR_H

#include "call.h"

/* Allocates nothing. An absent or empty array is left alone. */
ff_status ff_clear(const ff_call *call, const ff_array *array);

#endif
