/* filter: what the CPU's driver and its leaves share. */
#ifndef FF_CPU_FILTER_PLAN_H
#define FF_CPU_FILTER_PLAN_H

#include "kernels/filter/matrix.h"
#include "lib-cpu/runtime/threads.h"

/* The scalar leaf takes a job. Its units are the planes across axis 0, of every channel and item,
 * and its scratch holds a plane and a row. */
typedef struct {
    ff_team_task *run;
} ff_filter_table;

#endif
