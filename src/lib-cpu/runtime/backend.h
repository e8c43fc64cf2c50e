/* The entries of the CPU's ff_backend that have a file of their own. */
#ifndef FF_CPU_RUNTIME_BACKEND_H
#define FF_CPU_RUNTIME_BACKEND_H

#include "lib/core/backend.h"

ff_status ff_cpu_clear(ff_context *ctx, const ff_clear_job *job);

#endif
