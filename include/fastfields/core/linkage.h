/* Linkage of the public functions. */
#ifndef FF_CORE_LINKAGE_H
#define FF_CORE_LINKAGE_H

#define FF_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define FF_BEGIN_C extern "C" {
#define FF_END_C }
#else
#define FF_BEGIN_C
#define FF_END_C
#endif

#endif
