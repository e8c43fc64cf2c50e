/* Included ahead of the templates, this runs their AVX-512 code on any AVX2 processor, with SIMDe's
 * portable versions of the intrinsics. */
#ifndef FF_TESTS_EMULATED_AVX512_H
#define FF_TESTS_EMULATED_AVX512_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define __AVX512F__ 1

#endif
