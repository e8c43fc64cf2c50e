/* The version of these headers, and of the library that is linked. */
#ifndef FF_CORE_VERSION_H
#define FF_CORE_VERSION_H

#include "linkage.h"

#define FF_VERSION "1.0.0"
#define FF_VERSION_MAJOR 1
#define FF_VERSION_MINOR 0
#define FF_VERSION_PATCH 0

FF_BEGIN_C

FF_API const char *ff_version(void);

/* The make variables that this library was built with, such as "CUDA=0 INDEX32_CPU=1 ...". */
FF_API const char *ff_build_options(void);

FF_END_C

#endif
