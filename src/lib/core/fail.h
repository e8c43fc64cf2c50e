/* Reporting failure inside the library. */
#ifndef FF_LIB_CORE_FAIL_H
#define FF_LIB_CORE_FAIL_H

#include <inttypes.h>

#include <fastfields/core/status.h>

FF_BEGIN_C
__attribute__((cold, format(printf, 1, 2))) void ff_set_error(const char *format, ...);
FF_END_C

/* Sets the message, and has the value `status`. */
#define FF_FAIL(status, ...) (ff_set_error(__VA_ARGS__), (status))

/* Returns from the caller if the call fails. Scoped variables release what they hold. */
#define FF_TRY(call)                      \
    do {                                  \
        const ff_status tried = (call);   \
        if (tried != FF_OK) return tried; \
    } while (0)

/* Host code only: nvcc silently drops `cleanup` in device code. */
#define FF_SCOPED(release) __attribute__((cleanup(release), unused))

#endif
