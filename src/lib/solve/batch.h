/* solve: splits a call into systems that are solved in turn, and merges their reports.
 *
 * The batch is cut into parts of as many items as fit in cache. Where nothing couples a field's
 * channels, each channel of a part is a system of its own, so that its tolerance is relative to its
 * own range. */
#ifndef FF_LIB_SOLVE_BATCH_H
#define FF_LIB_SOLVE_BATCH_H

#include "check.h"
#include "lib/core/call.h"

/* Reserves the memory for every system before it writes x. `reports` may be NULL. */
ff_status ff_solve_batch(const ff_call *call, const ff_solve_arguments *arguments,
                         ff_solve_report *reports);

#endif
