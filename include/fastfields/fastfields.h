/* fastfields: kernels for dense image fields, on CPU and CUDA. This header includes all others. */
#ifndef FF_FASTFIELDS_H
#define FF_FASTFIELDS_H

#include "api/deform.h"
#include "api/distance.h"
#include "api/filter.h"
#include "api/posdef.h"
#include "api/pushpull.h"
#include "api/reg_field.h"
#include "api/reg_flow.h"
#include "api/resize.h"
#include "api/similarity.h"
#include "api/solve.h"
#include "api/splinc.h"
#include "api/warp.h"
#include "core/bound.h"
#include "core/context.h"
#include "core/device.h"
#include "core/status.h"
#include "core/tensor.h"
#include "core/version.h"

#endif
