/* Checks of the option structs that every surface shares. */
#ifndef FF_LIB_CORE_OPTIONS_H
#define FF_LIB_CORE_OPTIONS_H

#include <stddef.h>

#include "fail.h"

/* Copies a struct that starts with its own size. An older caller's shorter struct gets zeros for
 * the fields that it lacks; a newer caller's longer one passes if all its extra bytes are zero. */
ff_status ff_options_copy(void *copy, size_t size, const void *options, size_t oldest_size,
                          const char *name);

/* `oldest_end` is the member that ended the struct in its first release, so it never changes. */
#define FF_COPY_OPTIONS(copy, options, oldest_end)              \
    ff_options_copy(copy, sizeof *(copy), options,              \
                    offsetof(__typeof__(*(copy)), oldest_end) + \
                        sizeof(__typeof__((copy)->oldest_end)), \
                    #options)

ff_status ff_check_ndim(const char *name, int ndim);
ff_status ff_check_mode(const char *name, int mode);

/* From 0 to `highest`. */
ff_status ff_check_range(const char *name, int value, int highest);
ff_status ff_check_tolerance(const char *name, double tolerance);

/* Checks name.bound[d], which may be FF_BOUND_SLIDING. */
ff_status ff_check_flow_bound(const char *name, int d, int bound);

/* Checks name.order[d] and name.bound[d]. */
ff_status ff_check_spline(const char *name, int d, int order, int bound);

#endif
