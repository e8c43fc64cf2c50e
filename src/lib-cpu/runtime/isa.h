/* The instruction sets that the templates are compiled for, and the one in use. */
#ifndef FF_CPU_RUNTIME_ISA_H
#define FF_CPU_RUNTIME_ISA_H

#include "lib/core/fail.h"

/* X(..., isa), slowest first. mk/library.mk has each one's compiler flags. */
#if FF_HAS_AVX2
#define FF_ISA_AVX2(X, ...) X(__VA_ARGS__, avx2)
#else
#define FF_ISA_AVX2(X, ...)
#endif
#if FF_HAS_AVX512
#define FF_ISA_AVX512(X, ...) X(__VA_ARGS__, avx512)
#else
#define FF_ISA_AVX512(X, ...)
#endif
#if FF_HAS_BASELINE
#define FF_ISA_BASELINE(X, ...) X(__VA_ARGS__, baseline)
#else
#define FF_ISA_BASELINE(X, ...)
#endif
#define FF_EACH_ISA(X, ...) \
    X(__VA_ARGS__, scalar)  \
    FF_ISA_BASELINE(X, __VA_ARGS__) FF_ISA_AVX2(X, __VA_ARGS__) FF_ISA_AVX512(X, __VA_ARGS__)

/* Chooses the default instruction set, unless one is already chosen. */
ff_status ff_isa_ready(void);

/* The position in FF_EACH_ISA of the set in use, after ff_isa_ready has succeeded. */
int ff_isa_slot(void);

/* Every table of one surface, as ff_<surface>_tables[isa slot][variant slot]. */
#define FF_CPU_TABLES(surface, VARIANTS)                                    \
    FF_EACH_ISA(FF_CPU_DECLARE_ISA, surface, VARIANTS)                      \
    static const ff_##surface##_table *const ff_##surface##_tables[][4] = { \
        FF_EACH_ISA(FF_CPU_LIST_ISA, surface, VARIANTS)}
#define FF_CPU_DECLARE_ISA(surface, VARIANTS, isa) VARIANTS(FF_CPU_DECLARE, surface, isa)
#define FF_CPU_LIST_ISA(surface, VARIANTS, isa) {VARIANTS(FF_CPU_LIST, surface, isa)},
#define FF_CPU_DECLARE(surface, isa, real, index) \
    extern const ff_##surface##_table ff_##surface##_##real##_##index##_##isa;
#define FF_CPU_LIST(surface, isa, real, index) &ff_##surface##_##real##_##index##_##isa,

#endif
