/* solve: the checks of a call's arguments. */
#ifndef FF_LIB_SOLVE_CHECK_H
#define FF_LIB_SOLVE_CHECK_H

#include <fastfields/api/solve.h>

#include "lib/core/array.h"

enum { FF_SOLVE_X, FF_SOLVE_G, FF_SOLVE_HESSIAN, FF_SOLVE_WEIGHT, FF_SOLVE_ARRAYS };

/* The arguments of ff_solve, after they have passed. */
typedef struct {
    ff_array array[FF_SOLVE_ARRAYS];
    ff_regulariser reg; /* whose mode is FF_MODE_SET */
    ff_solver solver;
    DLDevice device;
} ff_solve_arguments;

ff_status ff_solve_check(ff_solve_arguments *checked, const DLTensor *x, const DLTensor *g,
                         const DLTensor *hessian, const DLTensor *weight, const ff_regulariser *reg,
                         const ff_solver *solver);

#endif
