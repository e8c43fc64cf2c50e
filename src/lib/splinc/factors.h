/* splinc: the LU factors of the matrix that samples a spline at its nodes. */
#ifndef FF_LIB_SPLINC_FACTORS_H
#define FF_LIB_SPLINC_FACTORS_H

#include "kernels/dispatch/splinc_dispatch.h"

/* Sets the job's factors, lead and horizon from its length, order, boundary and type. */
void ff_splinc_factorise(ff_splinc_job *job, bool transpose);

#endif
